format: 1
description: The only founder, expelled and restarted, waits at its closed seat and founds no second match.
game: brawler
duration: 2s
seed: 800004145
peers:
  - {name: p1, open: true}
  - {name: p2}
events:
  - {at: 0s, expel: p2}
  - {at: 1.2s, restart: p2}
expect: {never_played: allowed, reached: [drop, joined]}
