format: 1
description: A joiner does not take a founder's knock from before the start as a sign that it has left.
game: brawler
duration: 2s
seed: 151657
peers:
  - {name: p1}
  - {name: p2}
  - {name: p3, open: true}
links:
  - {between: [p3, p1], rate: 10kbit, queue: 1s}
expect: {never_played: allowed, reached: [rollback, rollback-while-stalled, link-queue-full, joined, knockout]}
