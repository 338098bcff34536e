# Builds and tries every package for Linux and macOS. It has not been run yet; see docs/contributing/releasing.md.
name: Packages

on:
  workflow_call:
  workflow_dispatch:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: "0"
  MACOSX_DEPLOYMENT_TARGET: "11.0"

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Ubuntu on offer, because its glibc is the oldest that the packages then run on.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-22.04, sdist: true }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-22.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          package-manager-cache: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install Rust and maturin
        run: |
          rust=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$rust" --profile minimal
          rustup default "$rust"
          python -m pip install 'maturin>=1.16,<2'

      # Each package takes this file in if it is there.
      - name: Gather the dependencies' licences
        run: cargo xtask notices >LICENSE-THIRD-PARTY

      - name: Install each package and run the loop from it
        run: cargo xtask package

      # The backend's own wheel is tagged for this machine only. maturin audits this one, and tags it for others.
      - name: Build the wheel
        run: |
          python packaging/build_backend.py
          maturin build --release --out release
      - name: Keep the sdist
        if: matrix.sdist
        run: cp target/packages/*.tar.gz release/
      - name: Keep the npm tarball and the bare executables
        env:
          TARGET: ${{ matrix.target }}
        run: |
          version=$(cargo xtask version)
          cp "target/packages/pr-tracker-$version.tgz" "release/pr-tracker-npm-$version-$TARGET.tgz"
          tar -czf "release/pr-tracker-$version-$TARGET.tar.gz" LICENSE LICENSE-THIRD-PARTY -C packaging/wheel-data/scripts .
      - name: Try the wheel
        run: |
          python -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" install release/*.whl
          "$RUNNER_TEMP/venv/bin/python" -c 'from pr_tracker import Tracker'
          cargo xtask demo --executable "$RUNNER_TEMP/venv/bin/pr-tracker"

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: release/
          if-no-files-found: error
