format: 1
description: A member sees an expelled player out on the tick that it seats a joiner, with whom it has no link yet. That joiner has not left.
game: brawler
duration: 40s
tick_rate: 1
seed: 1009100957
peers:
  - {name: p2}
  - {name: p3}
  - {name: p5, open: true, start: 2s}
  - {name: p6, open: true, start: 21s}
  - {name: p7}
  - {name: p11}
  - {name: p14}
network: {burst_loss: {rate: 39%, length: 36}}
events:
  - {at: 29s, expel: p3}
expect: {never_played: allowed, reached: [drop, joined, state-transfer]}
