format: 1
description: Each of two joins does not wait out the input delay of the one before.
game: brawler
duration: 22s
tick_rate: 10
seed: 8161
peers:
  - {name: host, role: host}
  - {name: p1}
  - {name: p2, open: true}
  - {name: p3}
session: {input_delay: 40, disconnect_timeout: 1s}
events:
  - {at: 200ms, for: 19.8s, partition: [[p1, p2], [host]]}
expect: {never_played: allowed, reached: [drop, joined, fault-in-handshake, fireball, knockout]}
