format: 1
description: A spectator cannot find a source that moves before its new process has had an answer.
game: brawler
duration: 1s
seed: 295761
peers:
  - {name: p1}
  - {name: s1, role: spectator}
network: {ping: 50ms}
events:
  - {at: 500ms, leave: p1}
  - {at: 500ms, restart: p1}
  - {at: 600ms, rebind: p1}
expect: {reached: [started]}
