# yaml-language-server: $schema=../scenario.schema.json
description: A lobby is cut in two for less than the timeout; it stalls, and nobody is dropped.
peers: 4
seeds: 5
network: {ping: 80ms, jitter: 10ms, loss: 2%}
events:
  - {at: 10s, for: 3s, partition: [[p1, p2], [p3, p4]]}
expect: {disconnected: [], min_frames: 1550, max_stall_duration: 3.2s, reached: [window-full]}
