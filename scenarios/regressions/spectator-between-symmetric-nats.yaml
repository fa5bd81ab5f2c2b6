format: 1
description: A spectator and its source are both behind symmetric NATs, and meet only once those open.
game: brawler
duration: 1s
seed: 280
access:
  house: {nat: symmetric}
peers:
  - {name: p1, access: {nat: port-restricted}}
  - {name: p2, access: {nat: symmetric}}
  - {name: s1, role: spectator, access: house}
expect: {never_played: allowed}
