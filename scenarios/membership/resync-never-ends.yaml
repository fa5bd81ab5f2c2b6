# yaml-language-server: $schema=../scenario.schema.json
description: No adopted state can heal a game whose saves are shallow; the match plays on regardless.
game_options: {bug: shallow-save}
peers: [p1, p2, p3, {role: spectator}]
seeds: 3
session: {on_desync: resync}
network: {ping: 250ms, jitter: 20ms, loss: 3%}
events:
  - {at: 15s, crash: p3}
  - {at: 17s, restart: p3}
expect: {desync: true, playing: [p1, p2, p3, p4], reached: [resynced, rejoined]}
