format: 1
description: A joiner counts a late offer as hearing from a member, though that member has already been heard playing.
game: brawler
duration: 5s
tick_rate: 20
seed: 52013409
peers:
  - {name: p1}
  - {name: p2}
  - {name: p3, open: true, start: 463ms}
session: {disconnect_timeout: 2s}
network: {ping: 500ms, jitter: {amount: 30ms, distribution: normal}}
links:
  - {between: [p2, p1], rate: 40kbit}
  - {peer: p2, ping: 110ms}
events:
  - {at: 2.03s, cut: {from: p1}}
expect: {never_played: allowed, reached: [rollback, window-full, rollback-while-stalled, joined, fault-in-agreement, fault-in-transfer, knockout]}
