# yaml-language-server: $schema=../scenario.schema.json
description: >-
  London plays New York over a steady path, written as the tc command that a test lab would use. The
  default delay and window should hide it completely.
tags: [cross-ocean, netem]
seeds: 3
network:
  netem: tc qdisc add dev eth0 root netem delay 38ms 3ms distribution normal loss 0.2%
expect:
  disconnected: []
  reached: [rollback]
  max_stall: 0%
  max_rollback: 4
