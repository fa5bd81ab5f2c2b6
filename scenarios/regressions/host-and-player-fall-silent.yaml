format: 1
description: A player whose host is silent owes no `Interrupted` of another player.
game: brawler
duration: 5s
seed: 810031351
peers:
  - {name: p1}
  - {name: host, role: host}
  - {name: p2}
events:
  - {at: 100ms, cut: {from: host}}
  - {at: 700ms, cut: {between: [p2, p1]}}
expect: {never_played: allowed, reached: [window-full]}
