name: vklab
description: Run ggml's op tests through crashes and hangs, and explain each failure in the job's summary.

inputs:
  build:
    description: The build folder, or its test-backend-ops. Without it, vklab is only put on the PATH.
  base:
    description: A build from before the change. With it, only what got worse fails the step.
  ops:
    description: Only these op names or whole cases, with commas between.
  device:
    description: ggml's name for the device, such as Vulkan1. The default is the first GPU.
  junit:
    description: A file to write JUnit XML to.
  setup:
    description: Run `vklab setup --for agent` first. It installs what is missing with sudo and apt.
    default: "false"

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v5
      with:
        node-version: 22
        package-manager-cache: false

    - name: Install vklab
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        node --eval "import('./scripts/bootstrap.js').then(({ bootstrap }) => bootstrap())"
        bin="$RUNNER_TEMP/vklab-bin"
        mkdir -p "$bin"
        printf '#!/usr/bin/env bash\nexec node %q "$@"\n' "$PWD/dist/vklab.js" >"$bin/vklab"
        chmod +x "$bin/vklab"
        echo "$bin" >>"$GITHUB_PATH"

    - name: Set up the machine
      if: inputs.setup == 'true'
      shell: bash
      run: vklab setup --for agent

    - name: Run the op tests
      if: inputs.build != ''
      shell: bash
      # Inputs arrive as variables, so that the shell never reads them as code.
      env:
        INPUT_BUILD: ${{ inputs.build }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_OPS: ${{ inputs.ops }}
        INPUT_DEVICE: ${{ inputs.device }}
        INPUT_JUNIT: ${{ inputs.junit }}
      run: |
        if [ -n "$INPUT_BASE" ]; then set -- compare "$INPUT_BASE"; else set -- ops; fi
        vklab "$@" "$INPUT_BUILD" \
          ${INPUT_OPS:+"--ops=$INPUT_OPS"} \
          ${INPUT_DEVICE:+"--device=$INPUT_DEVICE"} \
          ${INPUT_JUNIT:+"--junit=$INPUT_JUNIT"}
