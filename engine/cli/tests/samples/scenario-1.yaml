# The keys of rollback mode in format 1.
format: 1
name: everything
description: Every key.
tags: [sample]
known_failure: GAME-1
snapshot: false
mode: rollback
game: brawler
game_options: {bug: none}
duration: 1m30s
tick_rate: 30
seed: 3
seeds: 2
inputs: hold
peers:
  - {name: ann, players: 2, inputs: mash, start: 1s, clock_drift: 200ppm, session: {input_delay: auto}}
  - {name: bo, inputs: {script: [{press: 2, for: 1s}, {for: 10 frames}], repeat: true}}
  - {name: cy, open: true, inputs: {replay: replay-1.jsonl, player: 2}}
  - {name: hub, role: host}
  - {name: sam, role: spectator}
session:
  input_delay: 1
  max_prediction: 12
  predictor: markov
  checksum: sha256
  disconnect_timeout: 3s
  on_desync: resync
  save_interval: 2
  spectator_delay: 10
network: {ping: 150ms, jitter: ±25ms, loss: 2%}
links:
  - {from: ann, to: hub, delay: 120ms, jitter: {amount: 5ms, distribution: pareto, reorders: true}}
  - {between: [bo, hub], reorder: {rate: 5%, by: 20ms}, burst_loss: {rate: 5%, length: 4}, loss_pattern: "...x"}
  - {peer: cy, preset: lte, duplicate: 1%, corrupt: 1%, rate: 256kbit, queue: 100ms, mtu: 1400}
  - {peer: sam, netem: "delay 75ms 25ms loss 2%"}
events:
  - {at: 5s, for: 2s, label: spike, peer: bo, network: {ping: 400ms}}
  - {at: 8s, for: 1s, partition: [[ann], [bo, hub]]}
  - {at: 10s, for: 1s, cut: {from: ann, to: hub}}
  - {at: 12s, for: 1s, freeze: bo}
  - {at: 14s, for: 1s, slow: {peer: bo, tick_rate: 10}}
  - {at: 16s, for: 1s, socket_errors: bo}
  - {at: 18s, crash: bo}
  - {at: 20s, restart: bo}
  - {at: 30s, rebind: ann}
  - {at: 32s, session: {peer: ann, input_delay: 6}}
  - {at: 34s, corrupt_state: ann}
  - {at: 40s, for: 1s, replay_packets: {peer: ann, age: 10s}}
  - {at: 42s, for: 1s, junk: ann}
  - {at: 44s, for: 1s, cheat: {peer: ann, kind: lag_switch}}
  - {at: 80s, leave: cy}
expect:
  desync: true
  disconnected: [bo, cy]
  refused: []
  playing: [ann, bo, hub, sam]
  min_frames: 1500
  max_rollback: 14
  max_stall: 20%
  max_stall_duration: 4s
  max_bandwidth: 1Mbit
  recovers_within: 5s
  repeatable: true
  reached: [window-full, fireball]
  state:
    - {path: /players/*/hp, at_least: 0, at_most: 100}
    - {path: /frame, equals: 10, when: sometimes}
    - {path: /frame, not_equals: 0, when: end}
  during:
    - {from: 50s, to: 60s, max_stall: 5%}
