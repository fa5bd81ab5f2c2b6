# yaml-language-server: $schema=../scenario.schema.json
description: A player's sends fail for a while, at the handshake and in play.
seeds: 5
network: {ping: 60ms, loss: 1%}
events:
  - {at: 0, for: 1s, socket_errors: p1}
  - {at: 10s, for: 2s, socket_errors: p2}
expect: {disconnected: [], min_frames: 1550, reached: [window-full]}
