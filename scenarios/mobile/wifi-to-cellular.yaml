# yaml-language-server: $schema=../scenario.schema.json
description: >-
  A player leaves the house. Wi-Fi fades and dies, and the phone comes back on LTE with a new
  address. The other peer should follow it there without a drop.
tags: [mobile]
seeds: 3
network: {preset: wifi}
events:
  - {at: 8s, for: 3s, network: {loss: 25%}}
  - {at: 11s, for: 1500ms, cut: {peer: p2}}
  - {at: 12s, rebind: p2}
  - {at: 12s, network: {preset: lte}}
expect:
  disconnected: []
  reached: [address-followed, window-full]
  max_stall_duration: 2s
  recovers_within: 2s
