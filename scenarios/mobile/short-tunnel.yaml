# yaml-language-server: $schema=../scenario.schema.json
description: >-
  A train is in a tunnel for four seconds, which is just inside the timeout. Everyone should wait,
  and nobody should be dropped.
tags: [mobile]
seeds: 3
peers: [home, office, train]
network: {preset: broadband}
links:
  - {peer: train, preset: lte}
events:
  - {at: 10s, for: 4s, cut: {peer: train}}
expect:
  disconnected: []
  playing: [home, office, train]
  reached: [window-full]
  max_stall_duration: 4200ms
  recovers_within: 2s
