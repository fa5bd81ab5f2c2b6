# yaml-language-server: $schema=../scenario.schema.json
description: A peer's outage ends just as it is timed out and a newcomer is seated. It must not take the newcomer with it.
duration: 5s
seeds: 6
peers: [p1, p2, {start: 1156ms}, p4, {open: true, start: 1775ms}]
session: {disconnect_timeout: 500ms, max_prediction: 0}
network: {jitter: 30ms, reorder: 10%}
events:
  - {at: 2070ms, socket_errors: p1, for: 600ms}
expect: {reached: [joined]}
