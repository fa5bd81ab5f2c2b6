format: 1
description: A joiner takes a note as a sign of life from a member that has yet to hear of the join.
game: brawler
duration: 6s
tick_rate: 20
seed: 135906
inputs: idle
peers:
  - {name: p1}
  - {name: p2}
  - {name: p3}
  - {name: j1, open: true, start: 2041ms}
session: {disconnect_timeout: 1500ms}
network: {ping: 30ms, loss: 40%}
events:
  - {at: 0s, slow: {peer: p1, tick_rate: 1}}
  - {at: 630ms, for: 1485ms, cut: {from: p2, to: p3}}
expect: {never_played: allowed, reached: [joined, fault-in-handshake]}
