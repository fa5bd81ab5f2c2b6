# yaml-language-server: $schema=../scenario.schema.json
description: Snapshots share the live list of fireballs, so a rollback leaves it as it was.
seeds: 3
game_options: {bug: shallow-save}
network: {ping: 220ms, jitter: 30ms, loss: 5%}
expect: {desync: true}
