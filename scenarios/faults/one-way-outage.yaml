# yaml-language-server: $schema=../scenario.schema.json
description: One direction fails for good. Each side drops the other and plays on alone.
session: {disconnect_timeout: 2s}
network: {ping: 60ms}
events:
  - {at: 5s, cut: {from: p1, to: p2}}
expect: {disconnected: [p1, p2], playing: [p1], min_frames: 1600}
