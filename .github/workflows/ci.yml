name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "0 4 * * 1" # so that a library's new release is tried even when nothing here changes

permissions:
  contents: read

jobs:
  checks:
    name: Python ${{ matrix.python }}, tested libraries
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13", "3.14"]
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/set-up
        with:
          python: ${{ matrix.python }}
      - run: .ci/run
      - if: matrix.python == '3.11'
        uses: actions/upload-artifact@v6
        with:
          name: site
          path: site

  newest:
    name: Python 3.14, newest libraries
    runs-on: ubuntu-latest
    timeout-minutes: 30
    env:
      RAINGYM_UNPINNED: "1"
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/set-up
        with:
          python: "3.14"
      - run: .ci/run
      - if: always()
        run: .venv/bin/pip freeze

  systems:
    name: ${{ matrix.system }}, every test that it can run
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/set-up
      - run: python start.py test

  base:
    name: ${{ matrix.system }}, Python ${{ matrix.python }}, no extras
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { system: macos-15-intel, python: "3.11" } # torch has no wheels for Intel Macs
          - { system: ubuntu-24.04-arm, python: "3.11" }
          - { system: ubuntu-latest, python: "3.15" } # h5py has no wheels for it
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/set-up
        with:
          python: ${{ matrix.python }}
      - run: pip install --editable . hypothesis pytest pytest-xdist
      - run: python -m pytest -n auto

  oldest:
    name: Python 3.11, oldest libraries
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: ./.github/actions/set-up
      - run: RAINGYM_UNPINNED=1 PIP_CONSTRAINT="$PWD/.ci/oldest.txt" python start.py test

  install:
    name: Wheel, sdist and git installs
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install build
      - run: python tools/check_install.py
