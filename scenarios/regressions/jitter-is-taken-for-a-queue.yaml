format: 1
description: A server keeps a client alive though jitter has made congestion control guess a rate too low for that.
mode: authority
game: arena
duration: 20s
tick_rate: 120
messages: false
seed: 6978
peers:
  - {name: p7, start: 1s}
  - {name: server, clock_drift: -50000ppm}
session: {disconnect_timeout: 300ms, snapshot_rate: 5}
network: {ping: 210ms, jitter: 40ms, corrupt: 19%}
expect: {never_played: allowed, reached: [joined]}
