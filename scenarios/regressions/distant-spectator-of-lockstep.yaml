format: 1
description: A spectator's delay is counted in frames, which come at half speed in lockstep.
game: brawler
duration: 1s
tick_rate: 10
seed: 245930
peers:
  - {name: p1, clock_drift: -5000ppm}
  - {name: host, role: host}
  - {name: s1, role: spectator}
session: {input_delay: 0, max_prediction: 0, spectator_delay: 200}
expect: {never_played: allowed, reached: [window-full]}
