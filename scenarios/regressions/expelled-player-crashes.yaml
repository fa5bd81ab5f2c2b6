format: 1
description: A player that crashes on its way out is cut at its agreed last frame, though later inputs came.
game: brawler
duration: 2s
seed: 5
peers: 2
network: {ping: 150ms, reorder: 40%}
events:
  - {at: 0s, expel: p2}
  - {at: 1.5s, crash: p2}
expect: {never_played: allowed, reached: [rollback]}
