# yaml-language-server: $schema=../scenario.schema.json
description: The uplink falls below what a match needs, so its queue fills and drops packets.
seeds: 5
session: {checksum: sha256}
network: {ping: 60ms}
events:
  - {at: 10s, for: 5s, from: p1, network: {rate: 16kbit, queue: 150ms}}
expect: {disconnected: [], min_frames: 1700, max_bandwidth: 36kbit, reached: [link-queue-full]}
