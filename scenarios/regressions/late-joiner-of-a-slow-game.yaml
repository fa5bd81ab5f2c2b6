format: 1
description: At 10 ticks a second, a joiner is sent a state rather than 84 s of inputs to play through.
game: brawler
duration: 87s
tick_rate: 10
seed: 157007
peers: 3
session: {input_delay: 1, max_prediction: 0, disconnect_timeout: 500ms}
network: {ping: 110ms, jitter: 9ms}
events:
  - {at: 500ms, crash: p3}
  - {at: 84s, restart: p3}
expect: {never_played: allowed, reached: [window-full, drop, rejoined, state-transfer]}
