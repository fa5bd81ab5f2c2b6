# yaml-language-server: $schema=../scenario.schema.json
description: Old packets, those of a dead process among them, and a stranger's junk change nothing.
seeds: 5
network: {ping: 80ms, loss: 2%}
events:
  - {at: 2s, junk: p1}
  - {at: 5s, crash: p2}
  - {at: 6s, restart: p2}
  - {at: 10s, replay_packets: {peer: p1, age: 10s}}
  - {at: 10s, replay_packets: {peer: p2, age: 10s}}
expect: {disconnected: [p2], playing: [p1, p2], min_frames: 1650, reached: [rejoined]}
