# yaml-language-server: $schema=../scenario.schema.json
description: The random generator is not in the snapshot, so a rollback does not rewind it.
seeds: 3
game_options: {bug: unsaved-rng}
network: {ping: 220ms, jitter: 30ms, loss: 5%}
expect: {desync: true}
