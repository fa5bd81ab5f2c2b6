format: 1
description: A hello counts as word from a founder that has yet to play, so it is not dropped as it wakes.
game: brawler
duration: 7s
tick_rate: 30
seed: 126118
peers:
  - {name: p1, start: 1.16s}
  - {name: p3}
  - {name: p4}
network: {ping: 110ms, loss_pattern: ".x..", reorder: {rate: 50%, by: 80ms}, corrupt: 25%}
events:
  - {at: 1.5s, for: 5.34s, freeze: p3}
expect: {reached: [rollback, deepest-rollback, window-full, rollback-while-stalled, fault-in-handshake]}
