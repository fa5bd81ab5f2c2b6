format: 1
description: A client and its server are both restarted under heavy reordering. The client times out, and the checks find no cause.
known_failure: {ticket: timeout-after-two-restarts, fails: [wrong-drop]}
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
