format: 1
description: Founders that know different processes in a seat do not start, and so never wait on each other's vote.
game: brawler
duration: 1s
seed: 82562
peers: 4
session: {on_desync: resync}
network: {ping: 170ms}
events:
  - {at: 100ms, leave: p3}
  - {at: 200ms, leave: p1}
  - {at: 100ms, partition: [[p3], [p4]]}
  - {at: 100ms, restart: p3}
  - {at: 0s, corrupt_state: p2}
expect: {never_played: allowed, desync: allowed, reached: [fault-in-handshake]}
