format: 1
description: On a small budget, a server's resends to a client's old address must leave enough to challenge its new one.
mode: authority
game: arena
duration: 3s
seed: 2
peers:
  - {name: p2}
session: {bandwidth_budget: 8kbit}
network: {corrupt: 30%}
events:
  - {at: 2.2s, rebind: p2}
expect: {never_played: allowed, reached: [joined]}
