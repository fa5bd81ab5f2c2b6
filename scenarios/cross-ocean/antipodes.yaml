# yaml-language-server: $schema=../scenario.schema.json
description: >-
  Madrid plays Auckland, about as far as cable goes. With four frames of input delay and a window of
  ten, the match should still run at full speed.
tags: [cross-ocean]
seeds: 3
peers: [madrid, auckland]
session: {input_delay: 4, max_prediction: 10}
network: {ping: 300ms, jitter: 8ms, loss: 1%}
expect:
  disconnected: []
  reached: [rollback]
  max_stall: 0.5%
