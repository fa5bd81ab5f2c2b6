format: 1
description: A host drops a founder, lets it in again and leaves, all while another player is frozen. That player cannot place the founder's view, and must not wait for it.
game: brawler
duration: 8s
seed: 1015012159
peers:
  - {name: p1}
  - {name: p2}
  - {name: host, role: host}
  - {name: p3}
links:
  - {to: p2, mtu: 300}
events:
  - {at: 3s, freeze: p3}
  - {at: 7.5s, leave: host}
expect: {never_played: allowed, reached: [drop]}
