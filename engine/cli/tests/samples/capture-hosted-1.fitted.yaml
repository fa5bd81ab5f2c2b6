# Note: with no sender's clock, any unevenness in sending counts as jitter.
format: 1
name: fitted
description: "Fitted to a capture of ann at 198.18.0.1:50000, hub at 198.18.0.2:50000, sam at 198.18.0.3:50000."
game: brawler
duration: 2s
tick_rate: 30
seed: 0
peers:
  - {name: ann}
  - {name: hub, role: host}
  - {name: sam, role: spectator}
network: {ping: 67ms, duplicate: 0.45%}
