format: 1
description: A late report of a founder's old process does not displace the new one, which has shaken hands but sent no data yet.
game: brawler
duration: 6s
seed: 49045752
peers:
  - {name: p1, start: 1s}
  - {name: p2}
  - {name: p3}
  - {name: p4}
network: {reorder: {rate: 20%, by: 50ms}}
links:
  - {peer: p4, ping: 1.4s}
  - {from: p1, delay: 1ms}
events:
  - {at: 2s, leave: p1}
  - {at: 3s, restart: p1}
expect: {disconnected: [], playing: [p1, p2, p3, p4], reached: [fault-in-handshake]}
