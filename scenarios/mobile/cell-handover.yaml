# yaml-language-server: $schema=../scenario.schema.json
description: >-
  A phone on a bus changes cell twice. The network holds its packets during each handover and then
  delivers them together, so play should hitch and lose nothing.
tags: [mobile]
seeds: 3
network: {preset: lte}
events:
  - {at: 10s, for: 100ms, network: &held {ping: 500ms}}
  - {at: 20s, for: 100ms, network: *held}
expect:
  disconnected: []
  reached: [window-full]
  max_stall_duration: 700ms
  recovers_within: 2s
