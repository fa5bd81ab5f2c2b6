# yaml-language-server: $schema=../scenario.schema.json
description: Only every tenth frame is saved, through rollbacks, a resync and a rejoin.
peers: 3
seeds: 5
session: {save_interval: 10, on_desync: resync, disconnect_timeout: 2s}
network: {ping: 120ms, jitter: 15ms, loss: 3%}
events:
  - {at: 5s, corrupt_state: p2}
  - {at: 12s, leave: p3}
  - {at: 16s, restart: p3}
expect:
  desync: true
  playing: [p1, p2, p3]
  min_frames: 1650
  reached: [rollback, resynced, rejoined]
