name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  quick:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rustfmt
      - run: ci/test --quick

  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      CARGO_INCREMENTAL: 0
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt,rust-src
      # A release does not trust this cache: the job `cross` has to build the same bytes without it.
      - uses: actions/cache@v5
        with:
          path: |
            ~/.cargo/registry
            ~/.cache/cpb
            ~/.cache/zig
            .tools/bin
            .tools/conda
            .tools/python
            .tools/zig-requirements.txt
            target
          key: test-${{ env.RUSTUP_TOOLCHAIN }}-${{ hashFiles('ci/tools', 'images/builder/**') }}-${{ hashFiles('Cargo.*') }}-${{ github.event_name }}
          restore-keys: test-${{ env.RUSTUP_TOOLCHAIN }}-${{ hashFiles('ci/tools', 'images/builder/**') }}-
      # As root, so that the containers get their memory limit. The runner has neither OLM nor the
      # Go tools, so what needs them is left out, as the last lines of the log say.
      - if: github.event_name == 'pull_request'
        run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" ci/test
      - if: github.event_name == 'push'
        run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" ci/test --all
      - name: Let the cache read what root wrote
        run: sudo chown -R "$USER" ~/.cargo ~/.cache .tools target
      - if: github.event_name == 'push'
        uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist
          if-no-files-found: error

  cross:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rust-src
      - run: CPB_BUILDER=cross ci/build
      - uses: actions/download-artifact@v8
        with:
          name: dist
          path: tested
      - name: cross gives the bytes that were tested
        run: diff tested/SHA256SUMS dist/SHA256SUMS

  macos-build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component rust-src
      - run: ci/build-macos
      - uses: actions/upload-artifact@v7
        with:
          name: dist-macos
          path: dist
          if-no-files-found: error

  macos:
    needs: macos-build
    strategy:
      matrix:
        include:
          - { runner: macos-15, arch: arm64 }
          - { runner: macos-15-intel, arch: amd64 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    env:
      BUILT: dist/darwin-${{ matrix.arch }}/cpb
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: dist-macos
          path: dist
      - run: chmod +x "$BUILT" && ci/check-commands "$BUILT"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo test --locked --lib
      - run: cargo install --locked --path . && ci/check-commands "$(command -v cpb)"

  release:
    if: github.ref_type == 'tag'
    needs: [test, cross, macos]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: dist*
          merge-multiple: true
          path: dist
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Name the release's files
        run: ci/release-files "$GITHUB_REF_NAME" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - name: Push the images
        run: |
          ci/tools buildah
          buildah login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$GH_TOKEN"
          ci/images --dist dist --push "ghcr.io/${GITHUB_REPOSITORY_OWNER,,}"
      - name: Publish the binaries
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/release/*
