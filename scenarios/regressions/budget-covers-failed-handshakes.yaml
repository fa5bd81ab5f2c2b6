description: A client makes up for the handshakes that it gave up, as well as for the one that worked.
mode: authority
duration: 8s
seed: 780
peers: 2
session: {disconnect_timeout: 1s, bandwidth_budget: 17kbit}
network: {burst_loss: {rate: 40%, length: 10}}
events:
  - {at: 0s, crash: p2}
expect: {reached: [joined, budget-full]}
