format: 1
description: A newcomer on a 700 ms link must not take the delay for a lead, before both ends have measured theirs.
game: brawler
duration: 7s
tick_rate: 120
seed: 1100092055
peers:
  - {name: p1}
  - {name: p2, open: true, start: 2ms}
session: {input_delay: 40}
network: {ping: 700ms}
expect: {never_played: allowed, reached: [joined]}
