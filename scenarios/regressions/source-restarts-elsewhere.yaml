format: 1
description: A spectator that cannot know its source's new address is outside the match, and not stuck in it.
game: brawler
duration: 1s
seed: 44883
peers:
  - {name: p1}
  - {name: s1, role: spectator}
events:
  - {at: 200ms, crash: p1}
  - {at: 200ms, restart: p1}
  - {at: 200ms, rebind: p1}
expect: {reached: [started]}
