# yaml-language-server: $schema=../scenario.schema.json
description: >-
  In a block of flats a station waits its turn on the air, and then sends all that it holds. Inputs
  arrive in bunches, which rollback should absorb with hardly a stall.
tags: [wifi, netem]
seeds: 3
peers: 3
network:
  netem: delay 15ms slot 5ms 45ms packets 32 loss gemodel 1% 30% 70%
expect:
  disconnected: []
  reached: [rollback]
  max_stall: 1%
