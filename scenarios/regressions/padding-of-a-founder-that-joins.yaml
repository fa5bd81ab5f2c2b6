format: 1
description: The checks know a founder's first neutral frames, though it goes on to join later.
game: brawler
duration: 4s
tick_rate: 10
seed: 51350
peers:
  - {name: host}
  - {name: p1}
  - {name: p2}
session: {input_delay: 6, disconnect_timeout: 300ms}
network: {ping: 50ms}
events:
  - {at: 400ms, for: 500ms, freeze: p2}
  - {at: 500ms, for: 1.5s, freeze: p1}
  - {at: 1.1s, for: 0.9s, freeze: host}
  - {at: 2s, network: {ping: 0}}
expect: {never_played: allowed, reached: [drop, split, joined, fault-in-handshake, knockout]}
