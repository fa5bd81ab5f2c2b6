format: 1
description: A player that lost its host for a moment sent another a status. When the host dies, that old frame must not be taken for a lead.
duration: 200s
tick_rate: 5
peers:
  - {name: host, role: host}
  - {name: p1}
  - {name: p2}
network: {ping: 100ms}
events:
  - {at: 5s, for: 2s, cut: {from: host, to: p1}}
  - {at: 170s, crash: host}
