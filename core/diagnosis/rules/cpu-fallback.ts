import type { DiagnosisRule, LogSignature } from '../rule.ts';

const SOFTWARE = /llvmpipe|lavapipe|swiftshader|Basic Render Driver/i;

const GPU_LISTED: LogSignature = {
  patterns: [/ \| uma: /, /PHYSICAL_DEVICE_TYPE_(DISCRETE|INTEGRATED|VIRTUAL)_GPU/],
  except: SOFTWARE,
};

/** whisper.cpp keeps its voice detector on the CPU, and says "no GPU found" for that alone. */
const GPU_USED_OR_UNWANTED: LogSignature = {
  patterns: [
    /Vulkan\d+ (total|(model |KV |compute )?buffer) size/,
    /using Vulkan\d+ backend/,
    /library=[Vv]ulkan/,
    /use gpu += 0/,
  ],
};

const ONLY_CPU_BACKEND: LogSignature = { patterns: [/Backend 1\/1(: | \()CPU/] };

const CHECK_DRIVER = 'Check that `vulkaninfo --summary` lists the GPU for this user.';
const CHECK_BUILD = 'Check that the build has -DGGML_VULKAN=ON, and that its Vulkan library loads.';

/** The work goes on without the GPU, so these rank below whatever then stops it. */
export const CPU_FALLBACK_RULES: DiagnosisRule[] = [
  {
    kind: 'no-gpu',
    summary: 'The only Vulkan device is a software one, which runs on the CPU.',
    advice: [
      'If a GPU was meant, install its Vulkan driver and check GGML_VK_VISIBLE_DEVICES.',
      CHECK_DRIVER,
    ],
    patterns: [
      /Device type is CPU/,
      /(llvmpipe|SwiftShader|Basic Render Driver).{0,120} \| uma: /,
      /Vulkan\d+\W{1,3}llvmpipe/,
      /deviceType += PHYSICAL_DEVICE_TYPE_CPU/,
    ],
    unless: GPU_LISTED,
  },
  {
    kind: 'no-gpu',
    summary: 'No GPU was found, so the work ran on the CPU.',
    advice: [
      CHECK_DRIVER,
      CHECK_BUILD,
      'A container needs the GPU passed in, and a driver inside.',
    ],
    patterns: [
      /no usable GPU found/,
      /no GPU found/,
      /not compiled with GPU offload/,
      /no compatible GPUs were discovered/,
      /inference compute.{0,40}library=cpu/,
    ],
    unless: GPU_USED_OR_UNWANTED,
  },
  {
    kind: 'no-gpu',
    summary: 'test-backend-ops found only the CPU, and tested nothing.',
    advice: [CHECK_DRIVER, CHECK_BUILD],
    patterns: [/^\s*Skipping( CPU backend)?$/],
    needs: ONLY_CPU_BACKEND,
  },
];
