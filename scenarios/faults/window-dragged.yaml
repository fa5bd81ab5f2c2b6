# yaml-language-server: $schema=../scenario.schema.json
description: A process stops for long enough to fill its socket buffer, and then plays on.
peers: 3
seeds: 5
network: {ping: 60ms, jitter: 10ms}
events:
  - {at: 10s, for: 4s, freeze: p2}
expect: {disconnected: [], min_frames: 1500, reached: [socket-buffer-full]}
