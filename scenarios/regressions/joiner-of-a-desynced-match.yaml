format: 1
description: A joiner raises a difference that its donor once had, and that one raise stands when it comes to differ itself.
game: brawler
duration: 16s
seed: 31049450
peers:
  - {name: p1}
  - {name: p2, open: true, start: 10ms}
  - {name: p3}
session: {save_interval: 10}
events:
  - {at: 0s, for: 14s, slow: {peer: p2, tick_rate: 1}}
  - {at: 0s, corrupt_state: p1}
  - {at: 0s, corrupt_state: p3}
  - {at: 0s, corrupt_state: p1}
  - {at: 2s, corrupt_state: p1}
  - {at: 10ms, corrupt_state: p2}
expect: {never_played: allowed, desync: allowed, reached: [desync, joined]}
