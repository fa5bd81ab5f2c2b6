format: 1
description: A joiner's source dies, and is heard for as long again as its queue takes to empty.
game: brawler
duration: 27s
seed: 1009089689
peers:
  - {name: p1}
  - {name: host}
  - {name: p2}
session: {disconnect_timeout: 1s}
network: {loss: 3%, reorder: {rate: 5%, by: 2s}, rate: 27kbit, queue: 10s}
events:
  - {at: 5s, leave: p2}
  - {at: 21s, restart: p2}
  - {at: 26s, crash: host}
expect: {never_played: allowed, reached: [drop]}
