format: 1
description: A source that changes address in the middle of a second handshake says its hello again, and keeps its spectator.
game: brawler
duration: 5s
seed: 31044772
peers:
  - {name: p1}
  - {name: s1, role: spectator}
network: {ping: 490ms}
events:
  - {at: 2.2s, for: 1.93s, partition: [[p1], [s1]]}
  - {at: 4.5s, rebind: p1}
expect: {reached: [catch-up], playing: [p1, s1]}
