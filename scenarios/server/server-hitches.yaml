# yaml-language-server: $schema=../scenario.schema.json
description: The server stops for two seconds and later wakes only ten times a second. Its clients find its clock again.
mode: authority
peers: 3
seeds: 3
network: {preset: broadband}
events:
  - {at: 5s, for: 2s, freeze: server}
  - {at: 14s, for: 5s, slow: {peer: server, tick_rate: 10}}
expect:
  disconnected: []
  recovers_within: 2s
  reached: [window-full, catch-up]
  during:
    - {from: 22s, max_corrected: 0.5%, max_underrun: 1%}
