# Builds and tries every package. It publishes nothing.
name: Release

on:
  push:
    tags: [v*]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  platform:
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
      - run: pipx install maturin
      - run: packaging/build
      - run: packaging/try archive wheel
      - uses: actions/upload-artifact@v4
        with:
          name: platform-${{ matrix.os }}
          path: dist/canontra-*

  npm:
    needs: platform
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: packaging/pack-npm
      - run: packaging/try npm
      - uses: actions/upload-artifact@v4
        with:
          name: npm
          path: dist/*.tgz

  source:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: pipx install pre-commit
      - run: packaging/try git crates hook
