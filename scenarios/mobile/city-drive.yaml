# yaml-language-server: $schema=../scenario.schema.json
description: >-
  A synthetic log of round trips from a car, with a handover spike that drains away and a stretch of
  poor signal. Only the spike should fill the prediction window.
tags: [mobile, trace]
seeds: 3
network:
  trace: {file: synthetic-city-drive.csv, column: rtt}
expect:
  disconnected: []
  reached: [window-full]
  max_stall: 3%
