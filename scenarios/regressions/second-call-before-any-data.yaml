format: 1
description: A founder whose data is all lost is still heard by its second call.
game: brawler
duration: 6s
tick_rate: 20
seed: 66412
inputs: idle
peers:
  - {name: p1}
  - {name: p2}
  - {name: p3}
  - {name: j1, open: true, start: 2936ms}
session: {disconnect_timeout: 1500ms}
network: {ping: 30ms, loss: 40%}
events:
  - {at: 0s, slow: {peer: p1, tick_rate: 1}}
  - {at: 880ms, for: 2025ms, cut: {from: p3, to: p1}}
expect: {never_played: allowed, reached: [joined, fault-in-handshake]}
