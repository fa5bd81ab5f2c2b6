format: 1
description: A damaged list of members must not keep two of them apart.
game: brawler
duration: 1s
seed: 5
connect: lobby
peers:
  - {name: p1}
  - {name: p2, access: {nat: symmetric}}
network: {corrupt: 10%}
expect: {never_played: allowed}
