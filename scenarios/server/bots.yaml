# yaml-language-server: $schema=../scenario.schema.json
description: Synthetic play. Heuristic and cloned bots fight on a mobile network, so shots are aimed and judged in the past.
mode: authority
seeds: 2
peers:
  - {name: p1, inputs: heuristic}
  - {name: p2, inputs: heuristic}
  - {name: p3, inputs: cloned}
  - {name: p4, inputs: cloned}
network: {preset: lte}
expect:
  disconnected: []
  reached: [hit, knockout]
