# yaml-language-server: $schema=../scenario.schema.json
description: >-
  One machine stops to compile shaders the first time that each effect appears. Short hitches should
  vanish into prediction, and the long one should stall the other player for less than its length.
tags: [slow-machine]
seeds: 3
network: {preset: broadband}
events:
  - {at: 3s, for: 80ms, freeze: p2}
  - {at: 6s, for: 120ms, freeze: p2}
  - {at: 11s, for: 600ms, freeze: p2}
  - {at: 19s, for: 100ms, freeze: p2}
expect:
  disconnected: []
  reached: [window-full]
  during:
    - {to: 11s, max_stall: 0.5%}
    - {from: 11s, max_stall_duration: 600ms}
