format: 1
description: A dump may name a frame at which only the running checksums differ, as a joiner's donor had left them.
game: brawler
duration: 22758ms
seed: 166
peers:
  - {name: p1}
  - {name: p2, open: true, start: 17758ms}
  - {name: p3}
network: {ping: 30ms}
events:
  - {at: 0s, slow: {peer: p2, tick_rate: 10}}
  - {at: 1s, corrupt_state: p1}
  - {at: 1s, corrupt_state: p3}
  - {at: 1.2s, corrupt_state: p1}
  - {at: 1.4s, corrupt_state: p1}
  - {at: 18270ms, corrupt_state: p2}
expect: {desync: true, reached: [joined]}
