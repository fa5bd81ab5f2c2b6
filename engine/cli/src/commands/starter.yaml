# yaml-language-server: $schema=SCHEMA
# Every key is optional. Take the # from a line to use it. `check FILE` finds mistakes.
format: 1
description: A home connection, with one lag spike on the way.
tags: [smoke]                 # pick scenarios with `run FOLDER --tag smoke`
# known_failure: GAME-123     # it must fail, in one way, until that bug is fixed
# snapshot: true              # any change in its outcome fails, until `review` accepts it

game: GAME
duration: 30s                 # simulated time; a run takes far less
seeds: 3                      # so many runs, each with other luck
peers: PEERS                      # called p1, p2 and so on
inputs: combos                # or idle, mash, hold, a script or a replay

session:
  input_delay: 2              # frames from a press to its effect, or auto
  max_prediction: 8           # the deepest rollback, in frames

network:                      # every link, in each direction
  ping: 80ms
  jitter: 10ms
  loss: 1%
  # preset: wifi              # in place of those three; or lan, broadband, lte, 3g, starlink, satellite
  # rate: 256kbit

# links:                      # some links may differ
#   - {from: p2, to: p1, loss: 5%}

events:
  - {at: 10s, for: 2s, network: {ping: 400ms}}
  # - {at: 20s, for: 1s, freeze: p2}
  # - {at: 25s, for: 500ms, cut: {between: [p1, p2]}}

expect:                       # a desync or a wrong state always fails a run
  disconnected: []            # nobody is dropped
  recovers_within: 2s         # of the end of each event
  during:
    - {to: 10s, max_stall: 2%}  # play is smooth before the spike

# matrix:                     # run every combination of these
#   ping: [40ms, 80ms, 120ms]
#   input_delay: [2, 3]
