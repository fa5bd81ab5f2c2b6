# yaml-language-server: $schema=../scenario.schema.json
description: >-
  Out of LTE coverage, a phone spends fifteen seconds on 3G. Automatic input delay should rise to
  meet the longer ping and keep stalls rare.
tags: [mobile]
seeds: 3
duration: 40s
session: {input_delay: auto}
network: {preset: lte}
events:
  - {at: 10s, for: 15s, network: {preset: 3g}}
expect:
  disconnected: []
  reached: [auto-delay]
  max_stall: 10%
  recovers_within: 2s
