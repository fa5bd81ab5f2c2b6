format: 1
description: A host and a player are restarted, and the member that plays on has moved. Only the player knows where to.
game: brawler
duration: 1s
seed: 1008126921
peers:
  - {name: host, role: host}
  - {name: p1}
  - {name: p2}
events:
  - {at: 50ms, leave: p1}
  - {at: 100ms, leave: host}
  - {at: 240ms, restart: host}
  - {at: 260ms, rebind: p2}
  - {at: 300ms, restart: p1}
expect: {never_played: allowed, reached: [drop, host-lost]}
