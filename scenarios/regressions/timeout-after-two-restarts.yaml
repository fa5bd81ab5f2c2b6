format: 1
description: A client joins under heavy reordering, and then reads only snapshots older than its first. They are no sign of life, so its timeout has a cause.
mode: authority
game: arena
duration: 20s
tick_rate: 20
seed: 2001003962
peers:
  - {name: p2}
session: {disconnect_timeout: 700ms, snapshot_rate: 5}
network: {ping: 100ms, loss_pattern: "xx.x.x..x..", reorder: {rate: 50%, by: 1.85s}}
events:
  - {at: 1s, leave: p2}
  - {at: 500ms, leave: server}
  - {at: 1.5s, restart: p2}
  - {at: 500ms, restart: server}
expect: {never_played: allowed, reached: [drop, host-lost, rejoined]}
