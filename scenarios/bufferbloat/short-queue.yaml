# yaml-language-server: $schema=../scenario.schema.json
description: >-
  The same slow uplink as deep-queue, behind a queue of three packets. It drops what it cannot send,
  and since every packet repeats the missing inputs, nobody should stall.
extends: deep-queue.yaml
events:
  - {at: 10s, for: 5s, from: p2, network: {netem: rate 20kbit limit 3}}
expect:
  reached: [link-queue-full]
  max_stall: 0%
