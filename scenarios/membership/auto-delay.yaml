# yaml-language-server: $schema=../scenario.schema.json
description: The delay follows the ping up and down, and keeps a small window from filling.
inputs: mash
seeds: 5
session: {input_delay: auto}
network: {ping: 30ms, jitter: 3ms, loss: 1%}
events:
  - {at: 8s, for: 12s, network: {ping: 300ms}}
expect: {disconnected: [], max_stall: 5%, reached: [auto-delay]}
