# Copy to .github/workflows/. Each night one runner builds your compilers, sweeps, bisects what is new and writes the
# repros. Set the repository variable KASSAY_PACKAGE to the address of a kassay wheel, and change the lines marked CHANGE.
# git+URL@COMMIT works too: the runner then builds kassay, and pip names any system package that it lacks.
name: kassay nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two nights at once would each save a history that lacks the other.
concurrency: kassay-nightly-history

env:
  KASSAY_PACKAGE: ${{ vars.KASSAY_PACKAGE }}
  KASSAY_PYTHON: python3 # CHANGE: the Python that has torch and your compilers
  CONFIG: nightly/nightly.yaml # CHANGE
  HISTORY: nightly/kassay-out/history.sqlite # CHANGE: the config's `history`

defaults:
  run:
    shell: bash

jobs:
  night:
    runs-on: [self-hosted, linux] # CHANGE: a runner with a GPU, and full clones of the config's repositories
    timeout-minutes: 600
    steps:
      - uses: actions/checkout@v4
      - name: Install kassay
        run: |
          python3 -m venv "$RUNNER_TEMP/kassay"
          "$RUNNER_TEMP/kassay/bin/pip" install "$KASSAY_PACKAGE"
      # A cache entry cannot be changed, so each night saves a new one and restores the latest.
      - uses: actions/cache/restore@v4
        with:
          path: ${{ env.HISTORY }}
          key: kassay-nightly-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: kassay-nightly-
      - name: Night
        run: |
          "$RUNNER_TEMP/kassay/bin/kassay" nightly "$CONFIG" --out night
      - name: Summary
        if: ${{ !cancelled() && hashFiles('night/summary.md') != '' }}
        run: cat night/summary.md >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() && hashFiles(env.HISTORY) != '' }}
        with:
          path: ${{ env.HISTORY }}
          key: kassay-nightly-${{ github.run_id }}-${{ github.run_attempt }}
      # GitHub drops a cache that goes unused for a week, so the history is kept here too.
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: night
          overwrite: true
          path: |
            night
            ${{ env.HISTORY }}
