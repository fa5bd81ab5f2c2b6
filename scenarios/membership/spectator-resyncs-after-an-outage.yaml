# yaml-language-server: $schema=../scenario.schema.json
description: A spectator asks for a state just as its sends begin to fail, and its source forgets the request.
duration: 10s
seeds: 4
peers: [p1, p2, {name: watcher, role: spectator}]
session: {disconnect_timeout: 500ms, on_desync: resync}
network: {ping: 100ms, loss: 1%}
events:
  - {at: 2s, corrupt_state: watcher}
  - {at: 2080ms, socket_errors: watcher, for: 2100ms}
expect: {desync: true, reached: [resynced]}
