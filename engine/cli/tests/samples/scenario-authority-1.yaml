# The keys of format 1 that the other sample lacks.
format: 1
extends: _base.yaml
mode: authority
peers:
  - {inputs: {bot: heuristic}}
  - {inputs: {bot: cloned, model: model-1.json}}
session: {snapshot_rate: 30, interpolation_delay: 80ms, bandwidth_budget: 128kbit, max_rewind: 300ms}
links:
  - {peer: p1, trace: {file: trace.csv, format: csv, column: rtt}}
matrix:
  loss: [0%, 5%]
expect: {max_corrected: 1%, max_underrun: 5%, max_staleness: 2s}
