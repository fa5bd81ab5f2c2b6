format: 1
description: A joiner may follow its host's cut of a player, though the cut lies before its own first frame.
game: brawler
duration: 3s
seed: 249108
peers:
  - {name: p1}
  - {name: host, role: host}
  - {name: p2}
events:
  - {at: 30ms, crash: p1}
  - {at: 90ms, crash: p2}
  - {at: 50ms, restart: p1}
  - {at: 200ms, for: 0.8s, cut: {to: p1}}
  - {at: 200ms, restart: p2}
expect: {never_played: allowed, reached: [rollback, window-full, drop, rejoined, rejoin-during-loss, fault-in-handshake, fault-in-transfer, knockout]}
