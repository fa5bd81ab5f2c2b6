# yaml-language-server: $schema=../scenario.schema.json
description: A NAT gives a player a new port, twice, and the others follow it.
peers: 3
seeds: 5
network: {ping: 80ms, jitter: 10ms, loss: 2%}
events:
  - {at: 8s, rebind: p2}
  - {at: 16s, rebind: p2}
expect: {disconnected: [], min_frames: 1720, reached: [address-followed]}
