# yaml-language-server: $schema=../scenario.schema.json
description: Eight players and their messages in 24 kbit/s each way.
mode: authority
peers: 8
duration: 20s
session: {bandwidth_budget: 24kbit}
network: {ping: 160ms, loss: 1%, rate: 32kbit}
expect: {disconnected: [], max_bandwidth: 24kbit, max_staleness: 1s, max_corrected: 2%}
