format: 1
description: At one tick a second, a spectator makes up most of its lag while the state that it was sent is on its way.
game: brawler
duration: 300s
tick_rate: 1
seed: 1014031860
peers:
  - {name: p1}
  - {name: p3}
  - {name: p4}
  - {name: s1, role: spectator, start: 15.219s}
session: {input_delay: 12, max_prediction: 4, disconnect_timeout: 10s, spectator_delay: 0}
network: {ping: 400ms, loss_pattern: "..xxxxxx...."}
events:
  - {at: 0s, session: {peer: p1, input_delay: 0}}
  - {at: 17s, session: {peer: p4, input_delay: 1}}
expect: {never_played: allowed, reached: [started]}
