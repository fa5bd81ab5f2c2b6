# yaml-language-server: $schema=../scenario.schema.json
description: Clients join late, leave, crash, come back and change address, while one plays on undisturbed.
mode: authority
seeds: 3
peers: [p1, p2, p3, {name: p4, start: 6s}]
network: {preset: wifi}
events:
  - {at: 4s, leave: p2}
  - {at: 5s, restart: p2}
  - {at: 8s, crash: p3}
  - {at: 9s, restart: p3}
  - {at: 12s, rebind: p4}
  - {at: 14s, for: 4s, replay_packets: {peer: server, age: 12s}}
  - {at: 20s, for: 4s, junk: server}
expect:
  disconnected: [p2, p3]
  playing: [server, p1, p2, p3, p4]
  min_frames: 1780
  reached: [rejoined, address-followed, despawn]
