format: 1
description: Two of three players share a link with a 5 s queue. They still hear each other, and must take each other's inputs from the third.
game: brawler
duration: 10s
tick_rate: 144
seed: 1005028002
peers: 3
session: {disconnect_timeout: 300ms}
events:
  - {at: 1ms, between: [p2, p3], network: {rate: 10kbit, queue: 5s}}
expect: {never_played: allowed, reached: [started]}
