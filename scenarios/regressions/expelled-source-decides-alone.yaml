format: 1
description: A spectator takes a state when its source was expelled, and had decided a drop that the match decided otherwise.
game: brawler
duration: 1s
seed: 800003438
peers:
  - {name: p1}
  - {name: p2}
  - {name: p3}
  - {name: s1, role: spectator}
events:
  - {at: 100ms, expel: p1}
  - {at: 100ms, expel: p3}
expect: {never_played: allowed, reached: [drop]}
