# yaml-language-server: $schema=../scenario.schema.json
description: >-
  A video player in the same home fetches a segment every six seconds, and each fetch queues 150 ms in the
  download buffer. A window of 12 frames should ride out every one.
tags: [bufferbloat]
seeds: 3
session: {max_prediction: 12}
peers:
  - p1
  - {name: p2, access: {preset: broadband, down: {queue: 200ms}}}
events:
  - {at: 4s, every: 6s, for: 1500ms, traffic: {access: p2, down: 21.8Mbit}}
expect:
  disconnected: []
  reached: [rollback]
  max_stall: 0%
