name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    # For the stories. The tests that crash a server start one of their own.
    services:
      postgres:
        image: postgres:17
        env:
          POSTGRES_HOST_AUTH_METHOD: trust
        ports: ["54320:5432"]
        options: --health-cmd "pg_isready --host 127.0.0.1" --health-interval 2s --health-retries 30
      redis:
        image: redis:7
        ports: ["63790:6379"]
    env:
      UPHELD_TEST_POSTGRES_URL: postgresql://postgres@127.0.0.1:54320/postgres
      UPHELD_TEST_REDIS_URL: redis://127.0.0.1:63790/0
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: .ci/run

  image:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: docker build --tag upheld .
      - run: docker run --rm upheld upheld doctor
