format: 1
description: A founder that has yet to be heard playing is not timed out while it calls afresh.
game: brawler
duration: 3s
seed: 44043317
peers: 3
session: {disconnect_timeout: 700ms}
network: {ping: 300ms, loss: 8%}
events:
  - {at: 0s, slow: {peer: p3, tick_rate: 1}}
  - {at: 200ms, cut: {from: p1, to: p3}}
expect: {never_played: allowed, reached: [window-full, fault-in-handshake]}
