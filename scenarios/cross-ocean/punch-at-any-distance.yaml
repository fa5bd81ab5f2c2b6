# yaml-language-server: $schema=../scenario.schema.json
description: >-
  One fighter walks up to another who stands still, and keeps punching. Whether they are in one town
  or half the world apart, the punches should land, and only on the other.
tags: [cross-ocean]
duration: 10s
peers:
  - name: attacker
    inputs:
      script: [{press: 2, for: 500ms}, {press: 16}, {for: 20 frames}]
      repeat: true
  - {name: target, inputs: idle}
network: {jitter: 5ms, loss: 2%}
matrix:
  ping: [10ms, 150ms, 300ms]
expect:
  state:
    - {path: /players/1/hp, at_most: 100, when: sometimes}
    - {path: /players/0/hp, equals: 120}
