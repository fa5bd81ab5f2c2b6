# yaml-language-server: $schema=../scenario.schema.json
description: The host dies, and each player plays on alone.
peers: [{name: host, role: host}, p1, p2]
seeds: 5
session: {disconnect_timeout: 2s}
network: {ping: 50ms, loss: 2%}
events:
  - {at: 10s, crash: host}
expect: {disconnected: [host, p1, p2], playing: [p1], min_frames: 1550}
