# yaml-language-server: $schema=../scenario.schema.json
description: >-
  A tunnel outlasts the timeout, so the others drop the passenger and play on. Once out, the
  passenger starts the game again and should rejoin from their state.
tags: [mobile]
seeds: 3
peers: [home, office, train]
network: {preset: broadband}
links:
  - {peer: train, preset: lte}
events:
  - {at: 8s, for: 10s, cut: {peer: train}}
  - {at: 12s, crash: train}
  - {at: 19s, restart: train}
expect:
  disconnected: [train]
  playing: [home, office, train]
  reached: [drop, rejoined, state-transfer]
  during:
    - {from: 22s, min_frames: 430}
