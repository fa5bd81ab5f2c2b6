format: 1
description: A spectator's only source changes its address just after a partition. The spectator never catches up.
known_failure: spectator-stuck
game: brawler
duration: 5s
seed: 31044772
peers:
  - {name: p1}
  - {name: s1, role: spectator}
network: {ping: 490ms}
events:
  - {at: 2.2s, for: 1.93s, partition: [[p1], [s1]]}
  - {at: 4.5s, rebind: p1}
expect: {reached: [catch-up]}
