# yaml-language-server: $schema=../scenario.schema.json
description: >-
  For five seconds the uplink is slower than the match needs, behind a queue of 1,000 packets that
  drops nothing. The backlog takes seconds to drain, but should not grow into a disconnect.
tags: [bufferbloat, netem]
seeds: 3
network: {ping: 40ms}
events:
  - {at: 10s, for: 5s, from: p2, network: {netem: rate 20kbit limit 1000}}
expect:
  disconnected: []
  reached: [window-full]
  recovers_within: 5s
