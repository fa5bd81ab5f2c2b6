format: 1
description: Mail for a restarted founder that is known only through a third peer survives the direct handshake.
game: brawler
duration: 5s
tick_rate: 144
seed: 394058
peers:
  - {name: p1}
  - {name: p2}
  - {name: p3, start: 40ms}
events:
  - {at: 60ms, leave: p1}
  - {at: 100ms, for: 2.9s, cut: {peer: p3}}
  - {at: 100ms, restart: p1}
  - {at: 50ms, corrupt_state: p3}
expect: {never_played: allowed, desync: allowed, reached: [desync, fault-in-handshake]}
