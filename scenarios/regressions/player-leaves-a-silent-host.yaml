format: 1
description: A player that says goodbye while its host is silent is dropped as `Left`.
game: brawler
duration: 2s
seed: 810034204
peers:
  - {name: host, role: host}
  - {name: p1}
  - {name: p2}
session: {disconnect_timeout: 1s}
network: {ping: 5ms}
events:
  - {at: 100ms, freeze: host}
  - {at: 735ms, leave: p2}
expect: {never_played: allowed, reached: [drop, host-lost]}
