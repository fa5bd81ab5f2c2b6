format: 1
description: A founder reads data from a first handshake, though its sender has begun a second, and so does not time it out.
game: brawler
duration: 10s
tick_rate: 30
seed: 41001063
peers:
  - {name: p1, start: 240ms}
  - {name: p2, start: 2.43s, session: {disconnect_timeout: 2s}}
  - {name: p3}
session: {disconnect_timeout: 1s}
network: {burst_loss: {rate: 40%, length: 24}}
expect: {disconnected: [], reached: [bridged]}
