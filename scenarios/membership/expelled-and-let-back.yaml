# yaml-language-server: $schema=../scenario.schema.json
description: >-
  Two players put the third out. It starts again, finds its seat closed, and gets in once they
  reopen it. Nobody stalls for any of that.
peers: 3
seeds: 5
network: {ping: 60ms, jitter: 5ms}
events:
  - {at: 5s, for: 10s, expel: p3}
  - {at: 8s, restart: p3}
expect:
  disconnected: [p3]
  playing: [p1, p2, p3]
  reached: [rejoined]
  min_frames: 1780
  during:
    - {from: 4s, max_stall: 0}
