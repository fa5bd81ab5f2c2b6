format: 1
description: A player moves while its old path is full. The challenge to its new address must not wait for that path.
game: brawler
duration: 7s
messages: true
seed: 2
peers:
  - {name: p1}
  - {name: host, role: host}
  - {name: p2}
links:
  - {to: p1, rate: 4kbit, queue: 6s}
events:
  - {at: 6s, rebind: p1}
expect: {never_played: allowed, reached: [started]}
