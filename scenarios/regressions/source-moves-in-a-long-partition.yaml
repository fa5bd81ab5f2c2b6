format: 1
description: A source that changes address goes on calling its spectator, however long they are apart.
game: brawler
duration: 8s
seed: 31122
peers:
  - {name: p1}
  - {name: s1, role: spectator}
events:
  - {at: 200ms, partition: [[s1], [p1]]}
  - {at: 200ms, rebind: p1}
expect: {reached: [started], playing: [p1, s1]}
