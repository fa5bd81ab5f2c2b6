# yaml-language-server: $schema=../scenario.schema.json
description: Each client is named after how it cheats. The server plays on, and the analyzer finds them.
mode: authority
duration: 30s
network: {preset: wifi}
peers:
  - honest
  - {name: fast_clock, clock_drift: 10%}
  - lag_switch
  - flood
  - replay
  - impossible_values
  - name: regular_input
    inputs: {script: [{press: {stick: [127, 0]}, for: 9 frames}, {for: 5 frames}], repeat: true}
events:
  - {at: 4s, for: 1s, cheat: {peer: lag_switch, kind: lag_switch}}
  - {at: 9s, for: 1.2s, cheat: {peer: lag_switch, kind: lag_switch}}
  - {at: 17s, for: 0.9s, cheat: {peer: lag_switch, kind: lag_switch}}
  - {at: 24s, for: 1.1s, cheat: {peer: lag_switch, kind: lag_switch}}
  - {at: 10s, for: 5s, cheat: {peer: flood, kind: flood}}
  - {at: 10s, for: 5s, cheat: {peer: replay, kind: replay}}
  - {at: 10s, for: 1s, cheat: {peer: impossible_values, kind: tamper}}
expect: {disconnected: []}
