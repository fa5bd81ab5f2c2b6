format: 1
description: The checks keep the first inputs of a founder that joins over 1,024 frames late.
game: brawler
duration: 22s
tick_rate: 120
peers: 2
network: {ping: 400ms}
events:
  # p1 gets the proposal of p2 and starts, and p2 never gets that of p1.
  - {at: 320ms, for: 19s, cut: {from: p1, to: p2}}
  - {at: 720ms, for: 18s, cut: {from: p2, to: p1}}
  - {at: 20s, network: {ping: 0}}
expect: {reached: [drop, joined]}
