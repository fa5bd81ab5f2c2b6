# yaml-language-server: $schema=../scenario.schema.json
description: >-
  Players on three continents meet through a host in Virginia, and a spectator watches from Sydney.
  Every input takes two hops, which a wide window should cover.
tags: [cross-ocean]
seeds: 3
peers:
  - {name: virginia, role: host}
  - berlin
  - sao-paulo
  - seattle
  - {name: sydney, role: spectator}
session: {input_delay: 3, max_prediction: 10}
network: {jitter: 4ms, loss: 0.5%}
links:
  - {peer: berlin, ping: 100ms}
  - {peer: sao-paulo, ping: 125ms}
  - {peer: seattle, ping: 70ms}
  - {peer: sydney, ping: 210ms}
expect:
  disconnected: []
  playing: [virginia, berlin, sao-paulo, seattle, sydney]
  reached: [rollback]
  max_stall: 0.5%
