format: 1
description: A founder's last hello, which comes after word of its successor by a faster route, is not taken for another restart.
game: brawler
duration: 6s
seed: 235928
inputs: idle
peers:
  - {name: p1, start: 37ms}
  - {name: p2}
  - {name: p3}
  - {name: p4}
network: {ping: 40ms, reorder: {rate: 20%, by: 50ms}}
links:
  - {peer: p4, ping: 1.4s}
  - {between: [p2, p4], ping: 20ms}
events:
  - {at: 783ms, leave: p1}
  - {at: 1004ms, restart: p1}
expect: {disconnected: [], playing: [p1, p2, p3, p4], reached: [fault-in-handshake]}
