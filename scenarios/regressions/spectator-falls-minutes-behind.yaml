format: 1
description: A spectator that a narrow link has left minutes behind skips ahead to a new state.
game: brawler
duration: 240s
inputs: mash
peers:
  - {name: p1}
  - {name: p2}
  - {name: s1, role: spectator}
events:
  - {at: 10s, for: 227s, network: {rate: 2kbit, queue: 500ms}, from: p1, to: s1}
  - {at: 10s, for: 227s, network: {rate: 2kbit, queue: 500ms}, from: p2, to: s1}
expect: {playing: [p1, p2, s1], reached: [state-transfer]}
