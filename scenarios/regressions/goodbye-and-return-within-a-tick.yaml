format: 1
description: A client whose goodbye and whose successor both come between two of the server's ticks has left, and was not replaced.
mode: authority
game: arena
duration: 6s
tick_rate: 20
seed: 1074
peers: 1
network: {ping: 250ms}
events:
  - {at: 5.92s, leave: p1}
  - {at: 5.98s, restart: p1}
expect: {never_played: allowed, reached: [joined]}
