# Note: with no sender's clock, unevenness in sending may count as jitter.
# Unlike the capture: from ann to hub, duplication is 1.6% here and 0.0% in the capture.
# Unlike the capture: from sam to hub, duplication is 0.0% here and 1.8% in the capture.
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
network: {ping: 65.8ms, duplicate: 0.45%}
