# yaml-language-server: $schema=../scenario.schema.json
description: The round's timer follows each machine's own clock.
seeds: 3
game_options: {bug: local-clock}
network: {ping: 220ms, jitter: 30ms, loss: 5%}
expect: {desync: true}
