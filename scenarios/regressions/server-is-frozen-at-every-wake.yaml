format: 1
description: A client is not blamed for early presses when its server, over a second late at every wake, gives up nearly all its ticks.
mode: authority
game: arena
duration: 20s
seed: 55028476
peers:
  - {name: p1}
  - {name: server, clock_drift: 20000ppm}
events:
  - {at: 50ms, slow: {peer: server, tick_rate: 1}}
expect: {reached: [window-full, joined, underrun]}
