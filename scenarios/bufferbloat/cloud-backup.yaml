# yaml-language-server: $schema=../scenario.schema.json
description: >-
  A backup fills the modem's upload buffer, so one direction climbs to 400 ms while the other stays
  quick. Play slows while it lasts, and should be back at full speed afterwards.
tags: [bufferbloat]
seeds: 3
network: {preset: broadband}
events:
  - {at: 8s, for: 1s, from: p2, network: {delay: 100ms}}
  - {at: 9s, for: 1s, from: p2, network: {delay: 250ms}}
  - {at: 10s, for: 6s, from: p2, network: {delay: 400ms, loss: 2%}}
expect:
  disconnected: []
  reached: [window-full, deepest-rollback]
  during:
    - {to: 8s, max_stall: 0%}
    - {from: 17s, max_stall: 0%}
