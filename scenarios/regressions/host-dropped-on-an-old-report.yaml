format: 1
description: A player drops a slow host, and the others follow it though they have heard the host since.
game: brawler
duration: 20s
tick_rate: 20
seed: 1007046581
peers:
  - {name: p1}
  - {name: p2}
  - {name: p3}
  - {name: p4}
  - {name: host, role: host}
session: {disconnect_timeout: 2s}
network: {ping: 100ms, reorder: {rate: 30%, by: 2.1s}}
events:
  - {at: 0s, slow: {peer: host, tick_rate: 1}}
  - {at: 5s, socket_errors: p4}
expect: {never_played: allowed, reached: [drop, host-lost, split]}
