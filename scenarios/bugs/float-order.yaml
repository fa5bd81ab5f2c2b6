# yaml-language-server: $schema=../scenario.schema.json
description: The camera is a sum of floats, added in whatever order threads finish.
seeds: 3
game_options: {bug: float-order}
network: {ping: 220ms, jitter: 30ms, loss: 5%}
expect: {desync: true}
