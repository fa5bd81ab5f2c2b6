# yaml-language-server: $schema=../scenario.schema.json
description: >-
  The server puts two clients out, and one of them misses its goodbye. They start again, and call
  in vain until they are given new tickets.
mode: authority
seeds: 3
peers: 3
network: {ping: 60ms, jitter: 5ms}
events:
  - {at: 5s, for: 10s, expel: p2}
  - {at: 8s, restart: p2}
  - {at: 4900ms, for: 500ms, cut: {from: server, to: p3}}
  - {at: 5s, for: 1s, expel: p3}
  - {at: 12s, restart: p3}
expect:
  disconnected: [p2, p3]
  playing: [server, p1, p2, p3]
  reached: [rejoined]
  min_frames: 1780
