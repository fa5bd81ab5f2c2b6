format: 1
description: A source does not go on calling an address that only a hello has come from, so two that both move may lose each other.
game: brawler
duration: 7s
seed: 286
peers:
  - {name: p1}
  - {name: s1, role: spectator}
network: {ping: 30ms, loss: 20%}
events:
  - {at: 2.2s, for: 2047ms, partition: [[p1], [s1]]}
  - {at: 3217ms, rebind: s1}
  - {at: 4329ms, rebind: p1}
expect: {reached: [started], playing: [p1]}
