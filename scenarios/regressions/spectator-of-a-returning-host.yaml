format: 1
description: Until a host that has returned commits a frame, a spectator is fed only what every player has confirmed.
game: brawler
duration: 3s
seeds: 10
peers:
  - {name: host, role: host}
  - {name: p1}
  - {name: p2}
  - {name: s1, role: spectator}
network: {ping: 200ms}
events:
  - {at: 500ms, leave: host}
  - {at: 500ms, restart: host}
expect: {never_played: allowed, reached: [drop, host-lost, rejoined]}
