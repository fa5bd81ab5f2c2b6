format: 1
description: A join that is decided later does not begin before one that was decided earlier.
game: brawler
duration: 6s
seed: 145
peers:
  - {name: p4}
  - {name: p5}
  - {name: p7}
  - {name: p8, open: true, start: 2.16s}
links:
  - {peer: p5, ping: 50ms, loss: 20%}
events:
  - {at: 2.5s, crash: p7}
  - {at: 3.39s, restart: p7}
  - {at: 4s, network: {ping: 0, loss: 0}}
expect: {never_played: allowed, reached: [rollback, deepest-rollback, window-full, drop, joined, rejoined, rejoin-during-loss, fault-in-transfer, fireball, knockout]}
