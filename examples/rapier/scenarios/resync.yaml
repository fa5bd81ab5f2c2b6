description: One peer's state is changed behind its back, and it takes the others'.
duration: 8s
peers: 3
inputs: hold
network: {ping: 60ms}
session: {on_desync: resync}
events:
  - {at: 3s, corrupt_state: p3}
expect: {desync: true, reached: [resynced]}
