format: 1
description: A hello that was overtaken begins no second handshake, which would deadlock with the first.
game: brawler
duration: 1s
seed: 4689
peers:
  - {name: p1}
  - {name: p2, start: 5ms}
network: {jitter: {amount: 20ms, distribution: pareto, reorders: true}}
