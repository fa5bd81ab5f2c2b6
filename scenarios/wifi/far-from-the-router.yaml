# yaml-language-server: $schema=../scenario.schema.json
description: >-
  Two walls from the access point, retries make delays long-tailed and losses come in short bursts.
  Redundant inputs should cover the bursts, with hardly a stall.
tags: [wifi]
seeds: 3
network: {preset: broadband}
links:
  - {peer: p2, ping: 50ms, jitter: {amount: 12ms, distribution: pareto}, burst_loss: {rate: 4%, length: 3}}
expect:
  disconnected: []
  reached: [rollback]
  max_stall: 5%
