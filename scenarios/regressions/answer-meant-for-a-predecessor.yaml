format: 1
description: A hello that answers the late call of a crashed process is no sign of life to its successor.
game: brawler
duration: 3s
tick_rate: 20
seed: 226693
peers:
  - {name: p1, start: 90ms}
  - {name: p2, start: 500ms, clock_drift: 100ppm}
session: {disconnect_timeout: 1s}
network: {reorder: {rate: 50%, by: 1.8s}}
events:
  - {at: 100ms, crash: p1}
  - {at: 1s, restart: p1}
  - {at: 2s, partition: [[p1], [p2]]}
expect: {reached: [window-full], disconnected: [p1, p2]}
