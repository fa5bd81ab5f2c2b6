format: 1
description: A spectator's source decides an expulsion alone and dies. The spectator must go on from its own frames with the other player.
game: brawler
duration: 1s
seed: 1009025757
peers:
  - {name: p1}
  - {name: p2}
  - {name: s1, role: spectator}
events:
  - {at: 200ms, cut: {to: p1}}
  - {at: 200ms, expel: p1}
  - {at: 300ms, crash: p2}
expect: {never_played: allowed, reached: [started]}
