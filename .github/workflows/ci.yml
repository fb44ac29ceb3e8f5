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
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt,rust-src
      # As root, so that the containers get their memory limit.
      - run: sudo --preserve-env env "PATH=$PATH" "HOME=$HOME" ci/test
      - uses: actions/upload-artifact@v7
        with:
          name: dist
          path: dist
          if-no-files-found: error

  cross:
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

  release:
    if: github.ref_type == 'tag'
    needs: [test, cross]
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
          name: dist
          path: dist
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Name the release's files
        run: ci/release-files "$GITHUB_REF_NAME"
      - name: Push the images
        run: |
          ci/tools buildah
          buildah login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$GH_TOKEN"
          ci/images --dist dist --push "ghcr.io/${GITHUB_REPOSITORY_OWNER,,}"
      - name: Publish the binaries
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/release/*
