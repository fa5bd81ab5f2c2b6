# Note: only one direction is known to have crossed the network, so the other is given its steady conditions.
format: 1
name: fitted
description: "Fitted to a capture of ann at 198.18.0.1:50000, bob at 198.18.0.2:50000, cy at 198.18.0.3:50000."
game: brawler
duration: 3s
tick_rate: 30
seed: 0
peers:
  - {name: ann, inputs: mash}
  - {name: bob}
  - {name: cy, open: true, session: {input_delay: 24}}
session: {input_delay: 1}
network: {ping: 116ms, loss: 1.6%, duplicate: 6.22%}
links:
  - {from: ann, to: bob, delay: 67.7ms, jitter: 10.4ms}
  - {from: bob, to: ann, delay: 72.3ms, jitter: 8.5ms}
  - {from: ann, to: cy, delay: 66.8ms, jitter: 6.3ms}
  - {from: cy, to: ann, delay: 68.1ms, jitter: 8.4ms}
  - {from: bob, to: cy, delay: 36.5ms, jitter: 8.3ms}
  - {from: cy, to: bob, delay: 36.5ms, jitter: 8.3ms}
