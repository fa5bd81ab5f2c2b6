format: 1
description: A founder follows one side of a split, and is then sent the other side's state at frame 0, in which an open seat is empty.
game: brawler
duration: 20s
tick_rate: 30
messages: true
seed: 408
peers:
  - {name: host, role: host}
  - {name: p1, session: {disconnect_timeout: 1s}}
  - {name: p2, open: true, start: 5s}
  - {name: p3}
network: {ping: 180ms, burst_loss: {rate: 20%, length: 30}, rate: 19kbit, queue: 1.076s}
links:
  - {from: p3, to: p1, burst_loss: {rate: 53%, length: 8}}
expect: {never_played: allowed, reached: [drop, host-lost, split, joined, state-transfer]}
