format: 1
description: A spectator that is far behind finds a desync late, and is mended as late again.
game: brawler
duration: 6s
tick_rate: 10
seed: 2808
peers:
  - {name: p1}
  - {name: p2}
  - {name: s1, role: spectator}
session: {on_desync: resync, spectator_delay: 200}
events:
  - {at: 0s, corrupt_state: p1}
expect: {never_played: allowed, desync: allowed, reached: [desync, resynced]}
