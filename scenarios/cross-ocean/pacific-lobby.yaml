# yaml-language-server: $schema=../scenario.schema.json
description: >-
  Two players in Japan meet two in California, with a quick link inside each pair. Automatic input
  delay should settle where the ocean causes no stalls.
tags: [cross-ocean]
seeds: 3
peers: [tokyo, osaka, oakland, fresno]
session: {input_delay: auto}
network: {ping: 130ms, jitter: 4ms, loss: 0.5%}
links:
  - {between: [tokyo, osaka], ping: 12ms, jitter: 1ms}
  - {between: [oakland, fresno], ping: 16ms, jitter: 1ms}
expect:
  disconnected: []
  reached: [auto-delay, rollback]
  max_stall: 0.5%
