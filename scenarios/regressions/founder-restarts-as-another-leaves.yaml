format: 1
description: Founders that know different processes in a seat do not start, and so never mix their presses.
game: brawler
duration: 1s
seed: 1
peers: 4
events:
  - {at: 0s, for: 10ms, cut: {between: [p4, p1]}}
  - {at: 50ms, leave: p3}
  - {at: 50ms, crash: p1}
  - {at: 100ms, restart: p1}
expect: {never_played: allowed, reached: [fault-in-handshake]}
