# yaml-language-server: $schema=../scenario.schema.json
description: >-
  An oven jams the 2.4 GHz band for part of every mains cycle, so half of one player's packets die
  while it runs. The losses are brief, so nobody should wait for them.
tags: [wifi]
seeds: 3
network: {ping: 40ms, jitter: 4ms}
events:
  - {at: 5s, for: 20s, peer: p2, network: {loss_pattern: "..xx.x", jitter: 10ms}}
expect:
  disconnected: []
  reached: [rollback]
  max_stall: 0%
