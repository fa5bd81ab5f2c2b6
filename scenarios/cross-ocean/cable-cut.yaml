# yaml-language-server: $schema=../scenario.schema.json
description: >-
  A cable fails, routes take two seconds to settle, and traffic goes the long way round over paths
  that overtake each other. The match should survive, and raise its input delay.
tags: [cross-ocean, netem]
seeds: 3
duration: 40s
session: {input_delay: auto}
network: {ping: 90ms, jitter: 3ms}
events:
  - {at: 10s, for: 2s, cut: {between: [p1, p2]}}
  - {at: 12s, network: {netem: delay 130ms 20ms loss 1% reorder 2%}}
expect:
  disconnected: []
  reached: [window-full, auto-delay]
  during:
    - {from: 20s, max_stall: 1%}
