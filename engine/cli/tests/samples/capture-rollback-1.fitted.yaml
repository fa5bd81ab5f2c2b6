# Note: the stream from bob:50000 to cy:50000 is too short to fit, so its loss and spikes are left out.
# Note: only one direction is known to have crossed the network, so the other is given its steady conditions.
# Unlike the capture: from cy to bob, loss is 0.0% here and 1.6% in the capture.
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
network: {ping: 150.2ms, loss: 1.6%, duplicate: 6.22%}
links:
  - {from: ann, to: bob, jitter: 10.4ms}
  - {from: bob, to: ann, jitter: 8.5ms}
  - {from: ann, to: cy, jitter: 6.3ms}
  - {from: cy, to: ann, jitter: 8.4ms}
  - {from: bob, to: cy, jitter: 8.3ms}
  - {from: cy, to: bob, jitter: 8.3ms}
