format: 1
description: A player that has moved, and dropped its host, is found by that host's successor.
game: brawler
duration: 1s
seed: 800013679
peers:
  - {name: p1}
  - {name: p2}
  - {name: host, role: host}
session: {disconnect_timeout: 1s}
events:
  - {at: 50ms, crash: host}
  - {at: 50ms, restart: host}
  - {at: 100ms, rebind: p2}
  - {at: 50ms, crash: p1}
  - {at: 100ms, restart: p1}
expect: {never_played: allowed, reached: [address-followed]}
