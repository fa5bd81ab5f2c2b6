format: 1
description: Peers in lockstep are given time to reach the frame that one with a wide window had run ahead to.
game: brawler
duration: 20s
tick_rate: 10
seed: 42029885
peers:
  - {name: p1}
  - {name: p4}
  - {name: p5, session: {max_prediction: 120}}
session: {input_delay: 0, max_prediction: 0, disconnect_timeout: 2s}
network: {loss_pattern: ".xxxx...."}
expect: {reached: [rollback, window-full]}
