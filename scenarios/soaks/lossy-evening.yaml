# yaml-language-server: $schema=../scenario.schema.json
description: >-
  Twenty minutes on a line that loses, repeats, damages and reorders packets all the time. Buffers
  should stay bounded, and the traffic should not grow.
tags: [soak]
duration: 20m
network: {ping: 90ms, jitter: 15ms, burst_loss: {rate: 5%, length: 3}, reorder: 2%, duplicate: 1%, corrupt: 0.5%}
expect:
  disconnected: []
  reached: [deepest-rollback, window-full]
  max_stall: 1%
  during:
    # It takes 31kbit, of which the 16-byte tags of 60 datagrams a second are 7.7kbit.
    - {from: 19m, max_bandwidth: 33kbit}
