peers:
  - &slow {name: ana, input_delay: 4}
  - {<<: *slow, name: "bo"}
  - {role: spectator}
network: {ping: 0.15s, loss: 2.5%}
events:
  - {at: 1s, crash: ana}
