format: 1
description: A join that is decided later does not begin before one that was decided earlier.
game: brawler
duration: 2s
seed: 145
peers:
  - {name: p1}
  - {name: p5}
  - {name: p6, open: true}
  - {name: p7}
network: {ping: 70ms, loss: 60%}
events:
  - {at: 600ms, crash: p7}
  - {at: 1.1s, restart: p7}
expect: {reached: [rollback, drop, joined, rejoined, rejoin-during-loss, fault-in-handshake]}
