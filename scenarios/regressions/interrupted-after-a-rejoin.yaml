format: 1
description: A founder that joins late is given a view with a peer's old process. It must still hear the new one once that has rejoined.
game: brawler
duration: 4s
tick_rate: 20
messages: true
seed: 900006556
peers: 4
session: {disconnect_timeout: 700ms}
network: {burst_loss: {rate: 30%, length: 4}, reorder: {rate: 18%, by: 480ms}}
links:
  - {to: p2, loss: 60%, corrupt: 9%}
events:
  - {at: 300ms, crash: p1}
  - {at: 1.03s, leave: p4}
  - {at: 1.11s, restart: p4}
expect: {never_played: allowed, reached: [drop, rejoined]}
