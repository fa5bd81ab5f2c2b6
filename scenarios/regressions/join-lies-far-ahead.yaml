format: 1
description: The harness keeps a joiner's first inputs, though their frames are over 1,024 ahead of the match.
game: brawler
duration: 3s
tick_rate: 1000
seed: 800014907
peers:
  - {name: p1}
  - {name: host, role: host}
  - {name: p3}
session: {disconnect_timeout: 700ms}
network: {ping: 527ms}
events:
  - {at: 900ms, partition: [[host], [p3]]}
expect: {never_played: allowed, reached: [drop]}
