description: A player crashes and comes back, and builds the world from another's state.
duration: 20s
network: {ping: 80ms}
session: {disconnect_timeout: 1s}
events:
  - {at: 14s, crash: p2}
  - {at: 16s, restart: p2}
expect: {playing: [p1, p2], reached: [rejoined, state-transfer, ball-in-play]}
