format: 1
description: A joiner's source crashes on the very tick that the joiner starts to follow it.
game: brawler
duration: 20s
seed: 1100070253
peers: 3
session: {disconnect_timeout: 300ms}
events:
  - {at: 3s, crash: p1}
  - {at: 3.52s, restart: p1}
  - {at: 3.6s, crash: p3}
  - {at: 3.61s, freeze: p1}
expect: {never_played: allowed, reached: [drop]}
