# yaml-language-server: $schema=../scenario.schema.json
description: >-
  A quarter of an hour in which one player crashes, another leaves for a break, and a router gives
  the third a new port. All three should finish in one match.
tags: [soak]
duration: 15m
peers: 3
network: {preset: wifi}
events:
  - {at: 2m, crash: p3}
  - {at: 2m30s, restart: p3}
  - {at: 6m, leave: p2}
  - {at: 9m, restart: p2}
  - {at: 12m, rebind: p1}
expect:
  disconnected: [p2, p3]
  playing: [p1, p2, p3]
  reached: [rejoined, address-followed]
  min_frames: 53000
