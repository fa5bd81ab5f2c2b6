format: 1
description: A newcomer hears a restarted host that cannot reach the match. It must call the player who plays on.
game: brawler
duration: 100s
seed: 1009089477
peers:
  - {name: p1, open: true, start: 80s}
  - {name: host, role: host}
  - {name: p2}
session: {max_prediction: 2, disconnect_timeout: 2s}
links:
  - {burst_loss: {rate: 20%, length: 20}}
events:
  - {at: 20s, leave: host}
  - {at: 80s, restart: host}
expect: {never_played: allowed, reached: [drop, host-lost]}
