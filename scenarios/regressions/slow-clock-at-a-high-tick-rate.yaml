description: A client whose clock is slow has its presses applied, though a round trip costs it several ticks.
mode: authority
duration: 20s
tick_rate: 1000
peers: [{name: p1, clock_drift: -3%}]
session: {disconnect_timeout: 1s}
network: {ping: 100ms}
expect: {reached: [joined]}
