# yaml-language-server: $schema=../scenario.schema.json
description: A state of a thousand units crosses a lossy link while the others keep playing.
game: crowd
peers: 3
duration: 22s
session: {save_interval: 4, disconnect_timeout: 1s}
network: {ping: 60ms, loss: 3%}
events:
  - {at: 16s, crash: p3}
  - {at: 19s, restart: p3}
expect:
  disconnected: [p3]
  playing: [p1, p2, p3]
  min_frames: 1200
  reached: [rejoined, state-transfer]
