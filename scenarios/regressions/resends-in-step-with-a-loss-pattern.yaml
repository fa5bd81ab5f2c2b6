description: A joiner gets its state, though every seventh packet is lost and resends come seven packets apart.
duration: 30s
tick_rate: 30
seed: 4
peers: [p1, p3]
session: {disconnect_timeout: 1s}
network: {ping: 80ms, loss_pattern: "...x..."}
events:
  - {at: 500ms, leave: p3}
  - {at: 600ms, restart: p3}
  - {at: 1.9s, crash: p1}
  - {at: 9.15s, restart: p1}
expect: {playing: [p1, p3], reached: [rejoined, state-transfer]}
