format: 1
description: A spectator that returns to its source may raise their desync again, on a checksum that waited for it to reach the frame.
game: brawler
duration: 7s
tick_rate: 10
seed: 52008726
peers:
  - {name: p1}
  - {name: p2}
  - {name: s1, role: spectator}
session: {on_desync: resync}
network: {ping: 240ms, loss: 10%, corrupt: 20%}
events:
  - {at: 0s, corrupt_state: p2}
  - {at: 3s, for: 2s, cut: {between: [p2, s1]}}
  - {at: 5s, network: {ping: 0, loss: 0, corrupt: 0}}
expect: {desync: allowed, reached: [rollback, desync, resynced, fault-in-transfer]}
