# yaml-language-server: $schema=../scenario.schema.json
description: Only a rollback of six frames or more across a fireball's spawn goes wrong.
snapshot: true
seeds: 3
game_options: {bug: deep-rollback}
network: {ping: 220ms, jitter: 30ms, loss: 5%}
expect: {desync: true}
