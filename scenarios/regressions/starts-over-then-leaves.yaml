format: 1
description: A client begins its handshake again and later leaves, all while the server is frozen. The first goodbye gives the cause of its drop.
mode: authority
game: arena
duration: 9s
seed: 9604918
peers:
  - {name: p3}
network: {corrupt: 20%}
events:
  - {at: 50ms, freeze: server}
  - {at: 8.6s, leave: p3}
expect: {never_played: allowed, reached: [joined, fault-in-handshake]}
