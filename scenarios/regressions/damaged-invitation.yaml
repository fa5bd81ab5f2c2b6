format: 1
description: A damaged invitation must not shut the spectators out of a room.
game: brawler
duration: 1s
seed: 11230
connect: lobby
access:
  house: {corrupt: 20%}
peers:
  - {name: p1, access: house}
  - {name: s1, role: spectator}
expect: {never_played: allowed}
