# yaml-language-server: $schema=../scenario.schema.json
description: A rollback match agrees on every frame, whatever one peer does to its own packets.
duration: 20s
peers: 3
seeds: 3
network: {ping: 80ms, jitter: 10ms, loss: 2%}
events:
  - {at: 2s, for: 1s, cheat: {peer: p2, kind: lag_switch}}
  - {at: 2.5s, for: 1s, cheat: {peer: p2, kind: lag_switch}}
  - {at: 5s, for: 3s, cheat: {peer: p2, kind: flood}}
  - {at: 9s, for: 3s, cheat: {peer: p2, kind: replay}}
  - {at: 14s, for: 1s, cheat: {peer: p2, kind: tamper}}
  - {at: 19s, cheat: {peer: p3, kind: lag_switch}}
expect: {disconnected: [], reached: [window-full]}
