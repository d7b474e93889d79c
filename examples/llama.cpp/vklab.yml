# A target for each job of llama.cpp's Vulkan workflows. docs/guides/moving.md sets them side by side.

build:
  # On a Mac these two are on by default, and would take work from Vulkan.
  cmake-args: [-DGGML_METAL=OFF, -DGGML_BLAS=OFF]

targets:
  nvidia-cm:
    device: { vendor: nvidia, os: linux, extensions: VK_KHR_cooperative_matrix }
    env: { GGML_VK_DISABLE_COOPMAT2: 1 }

  nvidia-cm2:
    device: { vendor: nvidia, os: linux, extensions: VK_NV_cooperative_matrix2 }

  intel-linux:
    device: { vendor: intel, os: linux }

  # Only Linux has a sandbox, so these two take no outsider's code. As required targets they would
  # block every fork. They still judge the maintainers' changes, each push and each night.
  apple:
    device: { os: macos, arch: arm64 }
    required: false

  intel-windows:
    device: { vendor: intel, os: windows, arch: x64 }
    required: false

  # The whole suite takes hours on a software device, so by day this one runs what it has time for.
  llvmpipe:
    device: { driver: llvmpipe }
    env: { GGML_VK_DISABLE_F16: 1 }
    required: false
    ops: { scope: affected, budget: 900 }

  # The workflow's AMD job waits for a machine. Until one joins, this is shown as not judged.
  amd:
    device: { vendor: amd, os: linux }
    required: false

github:
  branches: [master]

nightly:
  schedule: 0 2 * * *
