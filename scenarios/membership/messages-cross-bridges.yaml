# yaml-language-server: $schema=../scenario.schema.json
description: Messages arrive once and in order over a lossy bridge, and through a rejoin.
duration: 25s
seeds: 5
messages: true
peers: [p1, p2, p3, {name: s1, role: spectator}]
network: {ping: 80ms, loss: 10%, reorder: 10%, duplicate: 5%}
events:
  - {at: 3s, for: 10s, cut: {between: [p1, p3]}}
  - {at: 15s, leave: p2}
  - {at: 16s, restart: p2}
expect: {playing: [p1, p2, p3, s1], reached: [bridged, rejoined]}
