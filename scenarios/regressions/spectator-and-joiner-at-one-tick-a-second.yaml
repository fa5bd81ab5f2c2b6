description: In a game with one tick a second, a hello on the next tick does not replace the link.
duration: 60s
tick_rate: 1
peers: [p1, {name: p2, open: true}, {name: s1, role: spectator}]
expect: {playing: [p1, p2, s1], reached: [joined]}
