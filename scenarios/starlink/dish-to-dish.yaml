# yaml-language-server: $schema=../scenario.schema.json
description: >-
  Both players are on Starlink, so the path has two hops that are reassigned at the same moments. A
  synthetic trace gives one hop's 15-second steps, and the ping beside it the other hop. The spikes
  should cost brief stalls at most.
tags: [starlink, trace]
seeds: 3
duration: 1m
network:
  trace: synthetic-15-second-steps.csv
  ping: 60ms
  jitter: {amount: 6ms, distribution: normal}
  loss: 1%
expect:
  disconnected: []
  reached: [rollback]
  max_stall: 1%
  max_stall_duration: 150ms
