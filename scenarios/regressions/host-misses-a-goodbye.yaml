format: 1
description: A goodbye that only another player reads leaves the drop to the host's timeout.
game: brawler
duration: 7s
tick_rate: 20
seed: 820016696
peers:
  - {name: p1}
  - {name: p2}
  - {name: host, role: host}
links:
  - {between: [host, p1], burst_loss: {rate: 30%, length: 20}}
events:
  - {at: 2s, leave: p1}
expect: {never_played: allowed, reached: [window-full]}
