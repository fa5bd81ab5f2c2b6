format: 1
description: A client that wakes with its server does not leap ahead on a snapshot from before the pause.
mode: authority
game: arena
duration: 30s
peers: 1
session: {disconnect_timeout: 2s}
events:
  - {at: 2050ms, freeze: p1}
  - {at: 2100ms, freeze: server}
expect: {reached: [joined]}
