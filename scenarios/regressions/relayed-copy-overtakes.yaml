format: 1
description: A replayed datagram, relayed by the lobby, overtakes its original. The peer is silent from then, not from the original's arrival.
game: brawler
duration: 4s
seed: 7011257
connect: lobby
access:
  house: {nat: port-restricted}
peers:
  - {name: p1, access: house}
  - {name: p5, access: {nat: symmetric}}
network: {reorder: {rate: 5%, by: 200ms}}
events:
  - {at: 3.37s, freeze: p1}
  - {at: 1s, replay_packets: {peer: lobby, age: 1ms}}
expect: {never_played: allowed}
