# yaml-language-server: $schema=../scenario.schema.json
description: >-
  Forty minutes between two cheap clocks that differ by 400 ppm, which is long enough for any 16-bit
  count of frames or packets to wrap twice. The drift should never build up into stalls.
tags: [soak]
duration: 40m
peers:
  - {name: fast, clock_drift: 200ppm}
  - {name: slow, clock_drift: -200ppm}
network: {preset: broadband}
expect:
  disconnected: []
  reached: [rollback, knockout]
  max_stall: 0%
  min_frames: 143900
