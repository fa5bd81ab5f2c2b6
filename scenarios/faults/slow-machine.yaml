# yaml-language-server: $schema=../scenario.schema.json
description: A machine draws ten frames a second, and runs six ticks for each.
seeds: 5
session: {max_prediction: 12}
network: {ping: 60ms, loss: 1%}
events:
  - {at: 5s, for: 20s, slow: {peer: p2, tick_rate: 10}}
expect: {disconnected: [], min_frames: 1750, max_stall: 1%, reached: [catch-up]}
