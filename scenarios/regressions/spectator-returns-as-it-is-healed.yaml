format: 1
description: A source may raise a returning spectator's desync again, on a checksum that was sent before its resync.
game: brawler
duration: 8s
seed: 52004585
peers:
  - {name: p1}
  - {name: p2}
  - {name: s1, role: spectator}
session: {max_prediction: 12, disconnect_timeout: 300ms, on_desync: resync, spectator_delay: 30}
network: {ping: 400ms}
events:
  - {at: 3.5s, corrupt_state: s1}
  - {at: 4.1s, for: 1s, freeze: s1}
expect: {desync: allowed, reached: [rollback, catch-up, desync, resynced, fault-in-transfer, fireball]}
