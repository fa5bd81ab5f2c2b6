format: 1
description: The checks know a founder's first neutral frames, though it goes on to join later.
game: brawler
duration: 8s
tick_rate: 10
peers: 3
session: {input_delay: 6, disconnect_timeout: 1s}
network: {ping: 400ms}
events:
  # The others get the proposal of p3 and start, and p3 gets none of theirs.
  - {at: 400ms, for: 3s, cut: {to: p3}}
  - {at: 900ms, for: 2.5s, cut: {from: p3}}
expect: {reached: [drop, joined]}
