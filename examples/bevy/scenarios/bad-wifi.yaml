description: Balls are thrown and land inside rollbacks, so spawns and despawns are taken back.
duration: 10s
peers: 3
inputs: mash
network: {ping: 150ms, jitter: 25ms, loss: 5%}
expect: {disconnected: [], reached: [rollback, hit]}
