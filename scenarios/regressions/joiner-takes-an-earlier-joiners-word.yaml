format: 1
description: A late joiner drops a dead founder on the word of members whose own first frames it has not reached.
game: brawler
duration: 3s
seed: 1003017448
peers:
  - {name: p1, open: true}
  - {name: p2, open: true, start: 1.3s}
  - {name: p3, open: true}
  - {name: p5, start: 90ms}
session: {disconnect_timeout: 700ms}
network: {ping: 90ms, reorder: {rate: 20%, by: 80ms}}
events:
  - {at: 2.4s, crash: p5}
expect: {never_played: allowed, reached: [joined]}
