format: 1
description: Two that move at once cannot find each other, and the player plays on alone.
game: brawler
duration: 1s
seed: 24933
peers:
  - {name: p1}
  - {name: s2, role: spectator}
events:
  - {at: 170ms, rebind: s2}
  - {at: 170ms, rebind: p1}
expect: {reached: [started]}
