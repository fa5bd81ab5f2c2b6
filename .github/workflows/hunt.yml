# Hunts on eight runners and merges their shards. For your own game, change BINARY and HUNT_FLAGS.
name: hunt

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:
    inputs:
      seeds:
        description: How many seeds, in all shards together
        default: "400000"
      seed:
        description: The first seed (by default, one that no earlier run has used)

permissions:
  contents: read

env:
  BINARY: lagstorm
  HUNT_FLAGS: --game brawler

jobs:
  # One build for all, so that every shard plays the same game.
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: cargo build --release --locked --bin "$BINARY"
      - uses: actions/upload-artifact@v4
        with:
          name: binary
          path: target/release/${{ env.BINARY }}

  shard:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8]
    env:
      SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
      SEEDS: ${{ inputs.seeds || '400000' }}
      SEED: ${{ inputs.seed || format('{0}000000000', github.run_number) }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: binary
      # Status 1 is a finding, which is for the merge to report.
      - name: Hunt
        run: |
          chmod +x "$BINARY"
          read -ra flags <<< "$HUNT_FLAGS"
          "./$BINARY" hunt "${flags[@]}" --seed "$SEED" --seeds "$SEEDS" --shard "$SHARD" --out shard || [ $? = 1 ]
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard/report.json

  merge:
    needs: [build, shard]
    # After a lost shard too, so that the merge names it.
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: binary
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards
      - name: Merge
        run: |
          chmod +x "$BINARY"
          "./$BINARY" merge shards/* --out reports
      - if: ${{ !cancelled() }}
        run: cat reports/summary.md >> "$GITHUB_STEP_SUMMARY" || true
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: reports
