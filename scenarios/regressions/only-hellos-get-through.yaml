format: 1
description: A member that is heard calling, but never gets an answer, is no less silent for it.
game: brawler
duration: 4s
seed: 20883
peers:
  - {name: p1, session: {disconnect_timeout: 5s}}
  - {name: p2}
  - {name: p3}
session: {disconnect_timeout: 1s}
network: {burst_loss: {rate: 10%, length: 30}}
expect: {reached: [rollback, window-full, bridged]}
