format: 1
description: A round trip that was measured in bad weather does not keep a joiner out for long.
game: brawler
duration: 5s
seed: 41976
peers:
  - {name: p1, open: true}
  - {name: p2, open: true, start: 1.97s}
  - {name: host, role: host}
  - {name: p3}
session: {disconnect_timeout: 300ms}
network: {ping: 100ms, jitter: {amount: 50ms, distribution: normal}, burst_loss: {rate: 10%, length: 5}, reorder: 1%}
links:
  - {to: host, loss: 91%, burst_loss: {rate: 40%, length: 2}, reorder: {rate: 20%, by: 360ms}}
events:
  - {at: 400ms, for: 300ms, network: {jitter: {amount: 80ms, distribution: pareto}, reorder: {rate: 10%, by: 1.9s}}}
expect: {never_played: allowed, reached: [rollback, window-full, drop, host-lost, split, joined, fault-in-handshake, knockout]}
