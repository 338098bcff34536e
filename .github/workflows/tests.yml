# Runs .ci/run on Linux, and the tests and the demo on macOS. It has not been run yet; see docs/contributing/releasing.md.
name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: Linux, runner: ubuntu-24.04, steps: "" }
          # The host scenarios need Linux's namespaces. A test that needs strace or /proc leaves itself out.
          - { name: macOS, runner: macos-15, steps: test demo }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install Rust
        run: |
          rust=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal --component clippy,rustfmt
          rustup default "$rust"

      - name: Install micromamba, which fetches three linters and the agents' Node and gh
        if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Allow the user namespaces that the host scenarios and Chrome's sandbox need
        if: runner.os == 'Linux'
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Put tmux and Chrome on PATH
        if: runner.os == 'macOS'
        run: |
          brew install tmux
          mkdir "$RUNNER_TEMP/bin"
          cat >"$RUNNER_TEMP/bin/google-chrome" <<'SCRIPT'
          #!/bin/sh
          exec "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" --use-mock-keychain "$@"
          SCRIPT
          chmod +x "$RUNNER_TEMP/bin/google-chrome"
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"

      - run: .ci/run ${{ matrix.steps }}
