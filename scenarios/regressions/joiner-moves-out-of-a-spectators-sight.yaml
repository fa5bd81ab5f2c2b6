format: 1
description: A restarted player links with a spectator, moves, and then joins. It must call the spectator, which knows no other address.
game: brawler
duration: 7s
tick_rate: 2
seed: 1
peers:
  - {name: p1}
  - {name: host}
  - {name: s2, role: spectator}
events:
  - {at: 0s, rebind: p1}
  - {at: 3.6s, crash: host}
  - {at: 5s, restart: host}
  - {at: 6.1s, rebind: host}
expect: {never_played: allowed, reached: [drop, address-followed]}
