# yaml-language-server: $schema=../scenario.schema.json
description: The match starts without its third player, who takes the open slot later.
peers: [p1, p2, {name: p3, open: true, start: 20s, players: 2}]
seeds: 5
network: {ping: 80ms, jitter: 10ms, loss: 3%}
expect:
  disconnected: []
  playing: [p1, p2, p3]
  min_frames: 1700
  reached: [joined, state-transfer]
