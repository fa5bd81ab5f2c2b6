# yaml-language-server: $schema=../scenario.schema.json
description: The match that the analyzer's guide captures. One player's evening on Wi-Fi.
duration: 1m
network: {ping: 90ms, jitter: 6ms, loss: 1%}
events:
  - {at: 8s, for: 200ms, cut: {peer: p2}, label: Wi-Fi scan}
  - {at: 18s, for: 200ms, cut: {peer: p2}, label: Wi-Fi scan}
  - {at: 28s, for: 200ms, cut: {peer: p2}, label: Wi-Fi scan}
  - {at: 38s, for: 200ms, cut: {peer: p2}, label: Wi-Fi scan}
  - {at: 42s, for: 5s, from: p2, network: {rate: 20kbit, queue: 150ms}, label: an upload}
  - {at: 48s, for: 200ms, cut: {peer: p2}, label: Wi-Fi scan}
  - {at: 58s, for: 200ms, cut: {peer: p2}, label: Wi-Fi scan}
