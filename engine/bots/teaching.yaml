# `just model` trains the shipped model on these matches.
description: Synthetic play, by four heuristic bots.
mode: authority
game: arena
peers: 4
inputs: {bot: heuristic}
duration: 30s
seeds: 40
