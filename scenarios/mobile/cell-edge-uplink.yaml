# yaml-language-server: $schema=../scenario.schema.json
description: >-
  At the edge of a cell the phone is seldom allowed to send, and now and then not for half a second.
  The grants are a synthetic Mahimahi trace. Its queue overflows in the gaps, and play should resume
  after each.
tags: [mobile, trace]
seeds: 3
network: {ping: 50ms}
links:
  - {from: p2, to: p1, trace: synthetic-cell-edge.up, queue: 300ms}
expect:
  disconnected: []
  reached: [link-queue-full, window-full]
  max_stall: 10%
  max_stall_duration: 600ms
