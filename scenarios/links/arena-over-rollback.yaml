# yaml-language-server: $schema=../scenario.schema.json
description: The arena's rules, unchanged, between peers.
game: arena
peers: 4
seeds: 3
inputs: hold
network: {ping: 120ms, jitter: 15ms, loss: 3%}
expect: {disconnected: [], reached: [rollback, hit]}
