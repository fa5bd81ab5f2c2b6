# yaml-language-server: $schema=../scenario.schema.json
description: >-
  A synthetic ping log of a home network: calm, then a busy spell with lost probes, then a dropout
  of 600 ms. Only the worst of it should stall the match.
tags: [wifi, trace]
seeds: 3
network:
  trace: synthetic-evening-ping.txt
expect:
  disconnected: []
  reached: [window-full]
  max_stall: 5%
  max_stall_duration: 700ms
