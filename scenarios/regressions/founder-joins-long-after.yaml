format: 1
description: The checks keep the first inputs of a founder that joins over 1,024 frames late.
game: brawler
duration: 22s
tick_rate: 120
seed: 9531
peers: 2
network: {ping: 100ms, corrupt: 20%, rate: 30kbit}
events:
  - {at: 400ms, for: 19.6s, partition: [[p2], [p1]]}
  - {at: 20s, network: {ping: 0, corrupt: 0, rate: unlimited}}
expect: {never_played: allowed, reached: [rollback, deepest-rollback, window-full, drop, joined, fault-in-handshake, knockout]}
