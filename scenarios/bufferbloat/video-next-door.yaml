# yaml-language-server: $schema=../scenario.schema.json
description: >-
  A video player in the same home fetches a segment every six seconds, and each fetch fills the
  download buffer. A window of 12 frames should ride out every one.
tags: [bufferbloat]
seeds: 3
session: {max_prediction: 12}
network: {preset: broadband}
events:
  - {at: 4s, for: 1500ms, to: p2, network: &fetch {delay: 150ms, jitter: 20ms}}
  - {at: 10s, for: 1500ms, to: p2, network: *fetch}
  - {at: 16s, for: 1500ms, to: p2, network: *fetch}
  - {at: 22s, for: 1500ms, to: p2, network: *fetch}
expect:
  disconnected: []
  reached: [rollback]
  max_stall: 0%
