# yaml-language-server: $schema=../scenario.schema.json
description: The host dies, and the players go on together without it.
peers: [{name: host, role: host}, p1, p2]
seeds: 5
session: {disconnect_timeout: 2s}
network: {ping: 50ms, loss: 2%}
events:
  - {at: 10s, crash: host}
expect: {disconnected: [host], playing: [p1, p2], min_frames: 1550}
