format: 1
description: A host leaves before a player's first tick. A player that was known only through it is lost with it, and has not timed out.
game: brawler
duration: 1s
seed: 1004087918
peers:
  - {name: p1}
  - {name: p2}
  - {name: host, role: host, start: 36ms}
network: {ping: 40ms}
events:
  - {at: 184ms, leave: host}
  - {at: 220ms, leave: p1}
expect: {never_played: allowed, reached: [started]}
