format: 1
description: A joiner on a 3 kbit link takes a state that is 24,000 frames old by the time that it has come.
game: brawler
duration: 80s
tick_rate: 1000
seed: 97840
connect: lan
peers:
  - {name: p1, clock_drift: -1ppm}
  - {name: p3}
  - {name: s1, role: spectator}
network: {ping: 150ms, reorder: {rate: 1%, by: 100ms}}
links:
  - {to: p1, delay: 1ms, rate: 3kbit, queue: 40ms}
expect: {never_played: allowed, reached: [drop]}
