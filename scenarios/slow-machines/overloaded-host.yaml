# yaml-language-server: $schema=../scenario.schema.json
description: >-
  The host is a cheap virtual machine that is scheduled only 20 times a second, and once not for a
  second. Its players should stall for that second and no more.
tags: [slow-machine]
seeds: 3
peers: [{name: vm, role: host}, p1, p2, p3]
network: {preset: broadband}
events:
  - {at: 2s, slow: {peer: vm, tick_rate: 20}}
  - {at: 15s, for: 1s, freeze: vm}
expect:
  disconnected: []
  reached: [window-full]
  max_stall_duration: 1s
  recovers_within: 500ms
