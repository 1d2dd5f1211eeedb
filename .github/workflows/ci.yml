name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    name: Lint, docs, and the tests that need no public data
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # Debian, since Ubuntu's chromium package is a snap. --init reaps the processes that tests kill.
    container:
      image: python:3.11-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: .ci/run
        env:
          # That data is not in the repository. Any other test that skips still fails the run.
          PYTEST_ADDOPTS: -m "not public_data"
      - uses: actions/upload-artifact@v5
        with:
          name: docs-site
          path: build/site
