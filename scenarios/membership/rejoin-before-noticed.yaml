# yaml-language-server: $schema=../scenario.schema.json
description: A player is back long before the others would have timed it out.
peers: 3
seeds: 5
session: {disconnect_timeout: 10s}
network: {ping: 80ms, jitter: 10ms, loss: 3%}
events:
  - {at: 8s, crash: p2}
  - {at: 8300ms, restart: p2}
expect: {disconnected: [p2], playing: [p1, p2, p3], min_frames: 1650, reached: [rejoined]}
