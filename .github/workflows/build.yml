# Tests on Linux, macOS and Windows. A tag such as v0.2.0 also makes a draft release with the packages.
name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

env:
  CARGO_INCREMENTAL: "0"
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  # In Debian 12, so that the .deb needs no newer libraries than that has.
  linux:
    runs-on: ubuntu-24.04
    container:
      image: rust:1.95.0-bookworm
      # Tests kill processes, and something has to reap their children.
      options: --init
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: |
          package=$(cargo pkgid --locked waybill)
          if [ "v${package##*[@#]}" != "$GITHUB_REF_NAME" ]; then
            echo "The tag is $GITHUB_REF_NAME, but Cargo.toml has version ${package##*[@#]}." >&2
            exit 1
          fi
      - run: rustup component add clippy rustfmt
      - run: .ci/run
      - run: make test-shells
      - name: Keep the screenshots
        if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: screenshots
          path: target/screenshots
      - name: Build the .deb, install it and send a message
        if: github.ref_type == 'tag'
        run: |
          rm -rf target/debug
          make package
          apt-get install --yes --no-install-recommends ./target/package/waybill_*.deb
          packaging/try-installed.sh /usr/bin
      - if: github.ref_type == 'tag'
        uses: actions/upload-artifact@v7
        with:
          name: package-linux
          path: target/package/*
          if-no-files-found: error

  other:
    name: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        runner: [macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Install sqlite3, with which the tests read the stores
        if: runner.os == 'Windows'
        run: choco install sqlite --yes --no-progress
      - run: npm ci --no-audit --no-fund
      - run: cargo build --locked --workspace
      - run: cargo test --locked --workspace --bins
      - run: node tests/portable.js --test-concurrency=2
      - if: github.ref_type == 'tag'
        run: packaging/bundle.sh
      - name: Open the .dmg and send a message
        if: github.ref_type == 'tag' && runner.os == 'macOS'
        run: |
          hdiutil attach target/package/*.dmg -nobrowse -readonly -mountpoint "$RUNNER_TEMP/image"
          codesign --verify --deep --strict "$RUNNER_TEMP/image/Waybill.app"
          packaging/try-installed.sh "$RUNNER_TEMP/image/Waybill.app/Contents/MacOS"
      - name: Run the installer and send a message
        if: github.ref_type == 'tag' && runner.os == 'Windows'
        # The variable keeps Git Bash from taking /S for a path.
        run: |
          installers=(target/package/*-setup.exe)
          MSYS_NO_PATHCONV=1 "${installers[0]}" /S
          packaging/try-installed.sh "$(cygpath "$LOCALAPPDATA")/Waybill"
      - if: github.ref_type == 'tag'
        uses: actions/upload-artifact@v7
        with:
          name: package-${{ matrix.runner }}
          path: target/package/*
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: [linux, other]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: package-*
          merge-multiple: true
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum -- * >"$RUNNER_TEMP/SHA256SUMS"
          gh release create "$GITHUB_REF_NAME" ./* "$RUNNER_TEMP/SHA256SUMS" --draft --verify-tag --generate-notes
