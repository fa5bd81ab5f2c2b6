format: 1
description: A slow player reads that another is interrupted, after the host has let that player's successor in.
game: brawler
duration: 5s
messages: true
seed: 1010185420
peers:
  - {name: host, role: host}
  - {name: p1}
  - {name: p2}
network: {ping: 50ms, reorder: 20%, rate: 40kbit, queue: 800ms}
events:
  - {at: 0s, slow: {peer: p2, tick_rate: 1}}
  - {at: 3s, crash: p1}
  - {at: 4s, restart: p1}
expect: {never_played: allowed, reached: [drop]}
