format: 1
description: A joiner has had frames from its source but no status yet. It must not give up on a third member that its source still hears.
game: brawler
duration: 80s
tick_rate: 2
messages: true
seed: 1011022343
peers:
  - {name: p1}
  - {name: p2, clock_drift: -130ppm}
  - {name: p3, clock_drift: 50ppm}
  - {name: p4}
session: {input_delay: 1, max_prediction: 4, disconnect_timeout: 1.5s}
network: {ping: 110ms, loss_pattern: "x.xxx."}
expect: {never_played: allowed, reached: [drop, joined]}
