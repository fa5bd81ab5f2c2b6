format: 1
description: A duplicated hello does not keep a spectator from its match.
game: brawler
duration: 2s
seed: 11560
peers:
  - {name: p1}
  - {name: s1, role: spectator}
network: {loss_pattern: "xx..x.x.", duplicate: 2%}
expect: {reached: [started]}
