format: 1
description: A player that has been given up on raises its input delay, so its last frame lies well past the silence that caused the drop.
game: brawler
duration: 20s
seed: 1008001718
peers:
  - {name: p1}
  - {name: p2}
  - {name: p4}
session: {input_delay: auto, disconnect_timeout: 1.5s}
network: {ping: 260ms, loss_pattern: "x...x.xxxx.."}
events:
  - {at: 16.729s, for: 1.5s, freeze: p2}
  - {at: 500ms, cut: {from: p2, to: p4}}
  - {at: 18s, cut: {to: p2}}
expect: {never_played: allowed, reached: [drop]}
