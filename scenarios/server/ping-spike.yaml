# yaml-language-server: $schema=../scenario.schema.json
description: The ping rises past what lag compensation allows, and falls again. No latency is left behind.
mode: authority
seeds: 3
network: {ping: 60ms, jitter: 5ms}
events:
  - {at: 8s, for: 6s, network: {ping: 900ms}}
expect:
  disconnected: []
  reached: [clock-jump, late-input, rewind-capped]
  during:
    - {from: 17s, max_corrected: 0.5%, max_underrun: 0, max_staleness: 150ms, max_stall: 0}
