# yaml-language-server: $schema=../scenario.schema.json
description: More clients than a rollback match could hold, each told only of those nearby.
mode: authority
peers: 150
duration: 5s
network: {preset: lte}
expect: {disconnected: [], max_bandwidth: 64kbit, min_frames: 270, reached: [despawn, hit, ram]}
