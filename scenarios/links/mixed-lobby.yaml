# yaml-language-server: $schema=../scenario.schema.json
description: Two players share a couch; the others are on Wi-Fi and a phone, and one is late.
seeds: 5
peers:
  - {name: couch, players: 2}
  - {name: wifi, clock_drift: -300ppm, session: {predictor: markov}}
  - {name: phone, start: 2s, session: {input_delay: 3}}
links:
  - {peer: wifi, preset: wifi}
  - {peer: phone, preset: lte}
expect: {disconnected: [], min_frames: 1580, max_stall: 5%}
