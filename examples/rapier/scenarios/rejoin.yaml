description: A player crashes and comes back, and plays on from another's bodies and contacts.
duration: 20s
inputs: hold
network: {ping: 80ms, loss: 2%}
session: {disconnect_timeout: 1s}
events:
  - {at: 14s, crash: p2}
  - {at: 16s, restart: p2}
expect: {playing: [p1, p2], reached: [rejoined, state-transfer, contact, goal]}
