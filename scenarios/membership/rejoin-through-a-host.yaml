# yaml-language-server: $schema=../scenario.schema.json
description: The host drops a crashed player for everyone, and lets it back in.
peers: [{name: host, role: host}, p1, p2, {name: sam, role: spectator}]
seeds: 5
session: {disconnect_timeout: 2s}
network: {ping: 50ms, jitter: 5ms, loss: 2%}
events:
  - {at: 8s, crash: p2}
  - {at: 14s, restart: p2}
expect: {disconnected: [p2], playing: [host, p1, p2, sam], min_frames: 1550, reached: [rejoined]}
