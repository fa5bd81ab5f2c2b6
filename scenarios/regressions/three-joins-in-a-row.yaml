format: 1
description: Joins that are decided together do not each wait out the notice of the one before.
game: brawler
duration: 4s
seed: 64536
peers:
  - {name: p1}
  - {name: p2, open: true}
  - {name: p3, open: true}
  - {name: host, role: host}
  - {name: p4}
session: {input_delay: 0, max_prediction: 0, disconnect_timeout: 700ms}
network: {ping: 800ms}
events:
  - {at: 900ms, crash: p4}
  - {at: 930ms, restart: p4}
  - {at: 2s, network: {ping: 0}}
expect: {never_played: allowed, reached: [window-full, drop, joined, rejoined, fault-in-handshake]}
