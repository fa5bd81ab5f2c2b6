format: 1
description: The hello that ends a second handshake is a sign of life, as the data beside it is on a link that has been given up.
game: brawler
duration: 6s
tick_rate: 20
seed: 95803
inputs: idle
peers:
  - {name: p1, start: 101ms}
  - {name: p2}
  - {name: p3}
session: {disconnect_timeout: 1s}
network: {ping: 100ms, loss: 40%}
events:
  - {at: 0s, slow: {peer: p2, tick_rate: 1}}
  - {at: 1088ms, for: 1551ms, cut: {from: p2, to: p3}}
  - {at: 1453ms, for: 2678ms, cut: {from: p1, to: p2}}
expect: {reached: [started, fault-in-handshake]}
