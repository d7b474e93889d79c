# Judges each pull request against its base on one GPU, with no lab.
# Copy it to .github/workflows/vklab.yml. Change OWNER to where you keep vklab, and runs-on to fit.
name: Vulkan op tests

on:
  pull_request:
    paths:
      - ggml/**
      - tests/test-backend-ops.cpp

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ops:
    # The pull request's code runs here with no sandbox. Require approval for workflows from forks.
    runs-on: [self-hosted, Linux]
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          path: head
          persist-credentials: false

      - uses: actions/checkout@v5
        with:
          path: base
          fetch-depth: 2
          persist-credentials: false

      # GitHub checks out a merge of the pull request, whose first parent is the base.
      - run: git -C base checkout --detach HEAD^1

      - name: Build both sides
        run: |
          for side in base head; do
            cmake -S "$side" -B "$side/build" -DCMAKE_BUILD_TYPE=Release -DGGML_VULKAN=ON
            cmake --build "$side/build" --target test-backend-ops --parallel "$(nproc)"
          done

      - uses: OWNER/vklab@main
        with:
          base: base/build
          build: head/build
          junit: ${{ runner.temp }}/ops.xml

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: op-tests
          path: ${{ runner.temp }}/ops.xml
