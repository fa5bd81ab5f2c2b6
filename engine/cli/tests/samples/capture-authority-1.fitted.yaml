format: 1
name: fitted
description: "Fitted to a capture of server at 198.18.0.2:50000, p1 at 198.18.0.1:50000."
mode: authority
game: arena
duration: 2s
tick_rate: 30
seed: 0
peers:
  - {name: p1}
  - {name: server, session: {snapshot_rate: 20}}
session: {snapshot_rate: 30}
network: {ping: 76.8ms, jitter: 6.9ms, loss: 4.35%}
