description: >
  A slow member is said to be interrupted while its messages come, because the statuses beside
  them were lost.
duration: 5s
tick_rate: 30
messages: true
seed: 54003069
peers: 3
network: {ping: 100ms, loss: 20%}
events:
  - {at: 0s, slow: {peer: p3, tick_rate: 1}}
