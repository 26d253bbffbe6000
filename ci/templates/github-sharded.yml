# Copy to .github/workflows/. Each night it sweeps in shards, merges them, and compares with the nights before.
# Set the repository variable KASSAY_PACKAGE to the address of a kassay wheel, and change the lines marked CHANGE.
# git+URL@COMMIT works too: a runner then builds kassay, and pip names any system package that it lacks.
name: kassay

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two nights at once would each save a history that lacks the other.
concurrency: kassay-history

env:
  KASSAY_PACKAGE: ${{ vars.KASSAY_PACKAGE }}
  KASSAY_PYTHON: python3 # CHANGE: the Python that has torch and your compilers

defaults:
  run:
    shell: bash

jobs:
  sweep:
    runs-on: [self-hosted, linux] # CHANGE: runners with a GPU and your compiler
    timeout-minutes: 240
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4] # CHANGE: 1 to N
    steps:
      - uses: actions/checkout@v4
      - name: Install kassay
        run: |
          python3 -m venv "$RUNNER_TEMP/kassay"
          "$RUNNER_TEMP/kassay/bin/pip" install "$KASSAY_PACKAGE"
      - name: Sweep
        env:
          SUITES: suites # CHANGE
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        # Findings (1) and doubts (3) are judged after the merge, where the known issues apply.
        run: |
          status=0
          "$RUNNER_TEMP/kassay/bin/kassay" run "$SUITES" --shard "$SHARD" --out shard || status=$?
          case $status in 0 | 1 | 3) ;; *) exit "$status" ;; esac
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          overwrite: true
          retention-days: 3

  merge:
    needs: sweep
    if: ${{ !cancelled() }} # Also when a shard failed: the merge then names it, and fails.
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Install what building kassay needs
        if: ${{ startsWith(env.KASSAY_PACKAGE, 'git+') }}
        run: |
          sudo apt-get update
          sudo apt-get install -y g++ pkg-config libeigen3-dev libfmt-dev nlohmann-json3-dev libcli11-dev \
            libbenchmark-dev libyaml-cpp-dev libgit2-dev libxxhash-dev libsqlite3-dev libffi-dev libre2-dev
      - name: Install kassay
        run: |
          python3 -m venv "$RUNNER_TEMP/kassay"
          "$RUNNER_TEMP/kassay/bin/pip" install "$KASSAY_PACKAGE"
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      # A cache entry cannot be changed, so each night saves a new one and restores the latest.
      - uses: actions/cache/restore@v4
        with:
          path: history.sqlite
          key: kassay-history-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: kassay-history-
      - name: Merge
        # CHANGE: add --known FILE once you have known issues.
        run: |
          "$RUNNER_TEMP/kassay/bin/kassay" merge shards/* --history history.sqlite --out report
      - name: Summary
        if: ${{ !cancelled() && hashFiles('report/summary.md') != '' }}
        run: cat report/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() && hashFiles('history.sqlite') != '' }}
        with:
          path: history.sqlite
          key: kassay-history-${{ github.run_id }}-${{ github.run_attempt }}
      # GitHub drops a cache that goes unused for a week, so the history is kept here too.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          overwrite: true
          path: |
            report
            history.sqlite
