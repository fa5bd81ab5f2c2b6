format: 1
description: Two founders drop each other as they start, and each then reads the other's old proposal. They must still find out that they have split.
game: brawler
duration: 4s
tick_rate: 30
seed: 8
peers: 6
session: {disconnect_timeout: 300ms}
network: {ping: 1.42s, loss: 5%, burst_loss: {rate: 30%, length: 23}}
expect: {never_played: allowed, reached: [drop, split]}
