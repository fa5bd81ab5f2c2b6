# yaml-language-server: $schema=../scenario.schema.json
description: >-
  A handheld heats up and falls to 30, then 20, then 12 frames a second. It runs several ticks for
  each, so the other player should not have to wait.
tags: [slow-machine]
seeds: 3
network: {preset: broadband}
events:
  - {at: 5s, for: 8s, slow: {peer: p2, tick_rate: 30}}
  - {at: 13s, for: 8s, slow: {peer: p2, tick_rate: 20}}
  - {at: 21s, for: 8s, slow: {peer: p2, tick_rate: 12}}
expect:
  disconnected: []
  reached: [catch-up]
  max_stall: 0.5%
