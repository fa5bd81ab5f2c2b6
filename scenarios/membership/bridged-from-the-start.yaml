# yaml-language-server: $schema=../scenario.schema.json
description: The peers form a chain, and its two ends never exchange a packet.
peers: 4
seeds: 5
network: {ping: 30ms, loss: 1%}
events:
  - {at: 0, cut: {between: [p1, p3]}}
  - {at: 0, cut: {between: [p1, p4]}}
  - {at: 0, cut: {between: [p2, p4]}}
expect: {disconnected: [], playing: [p1, p2, p3, p4], min_frames: 1500, reached: [bridged]}
