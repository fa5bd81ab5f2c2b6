format: 1
description: A restarted founder does not take an acknowledgement of its predecessor's frames for its own.
game: brawler
duration: 5s
seed: 11777
peers:
  - {name: p1, start: 537ms}
  - {name: p2}
  - {name: p4}
network: {burst_loss: {rate: 10%, length: 1}, reorder: 40%, rate: 9kbit}
events:
  - {at: 600ms, crash: p4}
  - {at: 1.767s, restart: p4}
  - {at: 2.24s, crash: p1}
  - {at: 3.38s, restart: p1}
expect: {never_played: allowed, reached: [link-queue-full, fault-in-handshake]}
