name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    name: Build and check the wheel and the sdist
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install build twine
      - run: python -m build
      - name: The tag is the version, and the changelog has it
        run: |
          test -f "dist/raingym-${GITHUB_REF_NAME#v}.tar.gz"
          grep --quiet --line-regexp "## ${GITHUB_REF_NAME#v}" CHANGELOG.md
      - run: twine check --strict dist/*
      - run: python tools/check_install.py dist/*
      - uses: actions/upload-artifact@v6
        with:
          name: dist
          path: dist
