# yaml-language-server: $schema=../scenario.schema.json
description: >-
  One player's level takes four seconds longer to load, and the game then stutters while it streams
  textures. The others should wait at the start, and keep that player.
tags: [slow-machine]
seeds: 3
peers: [p1, p2, {name: laptop, start: 4s}]
network: {preset: broadband}
events:
  - {at: 4s, for: 6s, slow: {peer: laptop, tick_rate: 15}}
  - {at: 7s, for: 300ms, freeze: laptop}
expect:
  disconnected: []
  reached: [catch-up, window-full]
  during:
    - {from: 11s, max_stall: 0%}
