description: >
  A member that has begun to play is timed out while its messages come, because none of its
  statuses has. A session takes only a status as a sign that a member has begun.
duration: 20s
tick_rate: 2
messages: true
seed: 102284
peers: [{name: host, role: host}, p2]
links: [{from: p2, loss: 90%}]
expect: {never_played: allowed}
