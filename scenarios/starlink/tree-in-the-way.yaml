# yaml-language-server: $schema=../scenario.schema.json
description: >-
  A branch hides the satellite for two seconds, and again for one after the next reassignment. All
  four players should wait out both gaps, and stay in the match.
tags: [starlink]
snapshot: true
seeds: 3
peers: [cabin, p2, p3, p4]
network: {preset: broadband}
links:
  - {peer: cabin, preset: starlink}
events:
  - {at: 7s, for: 2s, cut: {peer: cabin}}
  - {at: 22s, for: 1s, cut: {peer: cabin}}
expect:
  disconnected: []
  playing: [cabin, p2, p3, p4]
  reached: [window-full]
  max_stall_duration: 2200ms
  recovers_within: 1s
