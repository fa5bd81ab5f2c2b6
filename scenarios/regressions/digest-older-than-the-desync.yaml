format: 1
description: A checksum from before a desync does not heal it, so it is raised only once.
game: brawler
duration: 2s
seed: 10177
peers:
  - {name: p1}
  - {name: p2, clock_drift: -5000ppm}
  - {name: p3}
network: {burst_loss: {rate: 10%, length: 4}, loss_pattern: "xx....xx....", corrupt: 5%}
events:
  - {at: 1.57s, corrupt_state: p2}
expect: {desync: allowed, reached: [desync]}
