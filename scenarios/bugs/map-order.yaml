# yaml-language-server: $schema=../scenario.schema.json
description: Fighters take their turns in a hash map's order, which differs between machines.
seeds: 3
game_options: {bug: map-order}
network: {ping: 220ms, jitter: 30ms, loss: 5%}
expect: {desync: true}
