# yaml-language-server: $schema=../scenario.schema.json
description: >-
  A player walks from one mesh node to the next: the signal fades, the radio is silent for 800 ms,
  and the new node is better. The match should pause for about the silence, and go on.
tags: [wifi]
seeds: 3
network: {ping: 40ms, jitter: 4ms}
events:
  - {at: 8s, for: 4s, peer: p2, network: {ping: 80ms, jitter: 20ms, loss: 10%}}
  - {at: 12s, for: 800ms, cut: {peer: p2}}
expect:
  disconnected: []
  reached: [window-full]
  max_stall_duration: 1s
  recovers_within: 500ms
