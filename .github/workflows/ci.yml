name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  ci:
    name: ${{ matrix.stages }}
    strategy:
      fail-fast: false
      matrix:
        # The stages that need a build of ggml share one.
        stages:
          - lint test
          - e2e
          - start install incidents ggml ggml-timing
          - llama native
          - wine s3 chaos
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 20
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # Ubuntu's AppArmor would keep bubblewrap from making a sandbox. The runner is thrown away.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run ${{ matrix.stages }}
