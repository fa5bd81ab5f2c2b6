format: 1
description: A host seats a joiner and dies before telling it. The player must drop the host without that joiner's word, and then let it in.
game: brawler
duration: 3s
messages: true
seed: 1013053026
peers:
  - {name: p1}
  - {name: host, role: host}
  - {name: p2, open: true, start: 2s}
session: {disconnect_timeout: 1s}
events:
  - {at: 1.2s, for: 500ms, network: {rate: 20kbit, queue: 7s}}
  - {at: 2.6s, crash: host}
expect: {never_played: allowed, reached: [started]}
