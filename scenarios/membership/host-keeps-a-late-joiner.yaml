# yaml-language-server: $schema=../scenario.schema.json
description: A player that missed a drop and a rejoin gives up on the host, which must not drop the rejoiner with it.
duration: 6s
seeds: 4
peers: [{name: host, role: host}, {name: p1}, {name: p2}, {name: p3}]
session: {disconnect_timeout: 2s}
network: {ping: 20ms}
events:
  - {at: 1s, crash: p3}
  - {at: 1s, leave: p1}
  - {at: 1500ms, cut: {from: host, to: p2}}
  - {at: 1600ms, restart: p3}
expect: {playing: [host, p3]}
