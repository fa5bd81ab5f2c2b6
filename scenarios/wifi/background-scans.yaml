# yaml-language-server: $schema=../scenario.schema.json
description: >-
  A laptop leaves its channel every ten seconds to look for other networks, and holds its packets
  meanwhile. Each scan should cost one short stall and nothing lasting.
tags: [wifi]
seeds: 3
network: {ping: 40ms, jitter: 3ms}
events:
  - {at: 5s, for: 250ms, peer: p2, network: &scan {ping: 500ms}}
  - {at: 15s, for: 250ms, peer: p2, network: *scan}
  - {at: 25s, for: 250ms, peer: p2, network: *scan}
expect:
  disconnected: []
  reached: [window-full, deepest-rollback]
  max_stall_duration: 250ms
  recovers_within: 1s
