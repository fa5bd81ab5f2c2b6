format: 1
description: A source may find its difference again with a spectator that has just been restarted.
game: brawler
duration: 5s
tick_rate: 30
seed: 86626
peers:
  - {name: p1}
  - {name: s1, role: spectator}
events:
  - {at: 0s, corrupt_state: p1}
  - {at: 400ms, for: 1.1s, cut: {peer: p1}}
  - {at: 2s, crash: s1}
  - {at: 2s, restart: s1}
expect: {desync: allowed, reached: [catch-up, desync]}
