format: 1
description: A founder that missed the start follows over a narrow link, and its state is thousands of frames old when it comes.
game: brawler
duration: 80s
tick_rate: 1000
seed: 3
peers:
  - {name: host, role: host}
  - {name: p2}
network: {rate: 10kbit, queue: 900ms}
expect: {never_played: allowed, reached: [drop, state-transfer]}
