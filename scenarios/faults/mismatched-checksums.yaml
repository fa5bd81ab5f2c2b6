# yaml-language-server: $schema=../scenario.schema.json
description: The peers are set up differently. Both are told what differs, and no match starts.
duration: 2s
peers: [p1, {name: p2, session: {checksum: sha256}}]
network: {ping: 100ms, loss: 20%}
expect: {refused: [p1, p2]}
