# yaml-language-server: $schema=../scenario.schema.json
description: Two of three players go, one after the other, and the spectators move to the last.
peers:
  - p1
  - p2
  - p3
  - {name: live, role: spectator}
  - {name: delayed, role: spectator, session: {spectator_delay: 180}}
seeds: 5
session: {disconnect_timeout: 2s}
network: {ping: 60ms, loss: 2%}
events:
  - {at: 8s, crash: p1}
  - {at: 16s, leave: p2}
expect: {playing: [p3, live, delayed], min_frames: 1350, reached: [spectator-rehomed]}
