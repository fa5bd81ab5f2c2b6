# yaml-language-server: $schema=../scenario.schema.json
description: >-
  Every 15 seconds the dish is given another satellite: the ping steps to a new level, and a
  moment's packets are lost. The steps should pass without a visible stall.
tags: [starlink]
seeds: 3
duration: 1m
network: {preset: starlink}
events:
  - {at: 12s, every: 15s, for: 60ms, cut: {peer: p2}}
  - {at: 12s, every: 15s, network: {ping: 40ms..90ms}}
expect:
  disconnected: []
  reached: [rollback]
  max_stall: 0.5%
