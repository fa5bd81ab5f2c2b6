format: 1
description: A founder calls again on a silent link, in case a handshake with its host's successor was left half done.
game: brawler
duration: 8s
seed: 328901
peers:
  - {name: host, role: host}
  - {name: p1, open: true}
  - {name: p2}
  - {name: p3}
session: {disconnect_timeout: 700ms}
network: {ping: 150ms, loss: 30%}
events:
  - {at: 1.04s, for: 3.77s, freeze: host}
  - {at: 6s, network: {ping: 0, loss: 0}}
expect: {never_played: allowed, reached: [rollback, deepest-rollback, first-frame-rollback, window-full, drop, host-lost, joined, fault-in-handshake, knockout]}
