format: 1
description: Two peers that each asked the other for a state turn to the one that has since won.
game: brawler
duration: 6s
seed: 47255
peers:
  - {name: p1, open: true, start: 1.1s}
  - {name: p2}
  - {name: p3}
session: {on_desync: resync}
network: {ping: 370ms}
events:
  - {at: 0s, corrupt_state: p2}
  - {at: 2.3s, corrupt_state: p3}
  - {at: 2.4s, for: 1.6s, freeze: p1}
  - {at: 4s, network: {ping: 0}}
expect: {desync: allowed, reached: [rollback, deepest-rollback, window-full, desync, joined, resynced, fault-in-transfer, fireball, knockout]}
