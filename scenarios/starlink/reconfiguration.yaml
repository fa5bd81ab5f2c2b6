# yaml-language-server: $schema=../scenario.schema.json
description: >-
  Every 15 seconds the dish is given another satellite: the ping steps to a new level, and a
  moment's packets are lost. The steps should pass without a visible stall.
tags: [starlink]
seeds: 3
duration: 1m
network: {preset: starlink}
events:
  - {at: 12s, for: 60ms, cut: &dish {peer: p2}}
  - {at: 12s, network: {ping: 75ms}}
  - {at: 27s, for: 60ms, cut: *dish}
  - {at: 27s, network: {ping: 40ms}}
  - {at: 42s, for: 60ms, cut: *dish}
  - {at: 42s, network: {ping: 90ms}}
  - {at: 57s, for: 60ms, cut: *dish}
  - {at: 57s, network: {ping: 55ms}}
expect:
  disconnected: []
  reached: [rollback]
  max_stall: 0.5%
