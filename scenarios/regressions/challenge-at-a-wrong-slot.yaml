format: 1
description: A damaged list of members shows one peer at the address of another. The challenge that is sent there counts for the peer that it names.
game: brawler
duration: 8s
messages: true
seed: 10056620
connect: lobby
peers:
  - {name: p1, start: 29ms}
  - {name: p4, open: true}
  - {name: p5}
  - {name: p6}
  - {name: p7}
  - {name: p8}
  - {name: p9, start: 885ms}
  - {name: p10}
  - {name: p11, open: true, start: 2.644s}
  - {name: p12, start: 29ms}
  - {name: p14}
  - {name: p15, session: {disconnect_timeout: 2s}}
  - {name: p17}
  - {name: p18, open: true, start: 3.516s}
  - {name: p20, start: 41ms, session: {disconnect_timeout: 1s}}
  - {name: p22, session: {disconnect_timeout: 700ms}}
  - {name: p23, session: {disconnect_timeout: 1.5s}}
  - {name: p24, start: 986ms}
  - {name: p25}
  - {name: p26}
  - {name: p27, start: 1.231s}
  - {name: p28, start: 36ms}
  - {name: p29}
  - {name: p30, start: 240ms}
  - {name: p31}
  - {name: p32}
  - {name: p33, start: 46ms}
  - {name: p34, start: 879ms, session: {disconnect_timeout: 2s}}
  - {name: p36, session: {disconnect_timeout: 300ms}}
  - {name: p37, open: true, start: 2.122s}
  - {name: p38, start: 274ms}
  - {name: p39, start: 1.623s}
  - {name: p40, open: true, start: 4.686s}
  - {name: p41}
  - {name: p42, session: {disconnect_timeout: 2s}}
session: {disconnect_timeout: 500ms}
network: {ping: 132ms, jitter: {amount: 20ms, distribution: pareto}, loss_pattern: "...xxx.x.", corrupt: 24%}
events:
  - {at: 5.655s, leave: p24}
expect: {never_played: allowed, reached: [socket-buffer-full, fault-in-handshake, relayed]}
