# yaml-language-server: $schema=../scenario.schema.json
description: Two pairs lose each other, play on apart, and stay apart when the network mends.
peers: 4
inputs: mash
seeds: 5
session: {disconnect_timeout: 2s}
network: {ping: 60ms, loss: 2%}
events:
  - {at: 8s, for: 6s, partition: [[p1, p2], [p3, p4]]}
expect: {disconnected: [p1, p2, p3, p4], playing: [p1, p2], min_frames: 1550, reached: [split]}
