format: 1
description: A joiner whose state was held up for minutes skips ahead to a new one, rather than play every frame since.
game: brawler
duration: 240s
seed: 46025952
peers:
  - {name: p1}
  - {name: p2}
  - {name: j1, open: true, start: 8s}
events:
  - {at: 0s, for: 237s, network: {mtu: 300}}
expect: {playing: [p1, p2, j1], reached: [state-transfer, joined]}
