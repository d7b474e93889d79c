import type { DiagnosisRule } from '../rule.ts';

const USE_LESS = 'Offload fewer layers (-ngl), or use a smaller context (-c) or batch (-ub).';

export const OUT_OF_MEMORY_RULES: DiagnosisRule[] = [
  {
    kind: 'out-of-memory',
    summary: 'The system ran out of memory and killed a process.',
    advice: [USE_LESS, 'An integrated GPU takes its memory from the system, unseen in `top`.'],
    patterns: [
      /out of memory: Kill(ed)? process/i,
      /oom-kill(er|:)/,
      /killed by the OOM killer/,
      /OOMKilled(?!"?: false)/,
      /lowmemorykiller.{0,20}Kill/,
    ],
    causes: ['device-lost'],
  },
  {
    kind: 'out-of-memory',
    summary: 'The GPU ran out of memory.',
    advice: [
      USE_LESS,
      'Look for other processes on the GPU. On an integrated one, raise its share of memory.',
      'If much is free, lower GGML_VK_SUBALLOCATION_BLOCK_SIZE from its 1 GiB.',
    ],
    patterns: [
      /OutOfDeviceMemory/,
      /OUT_OF_DEVICE_MEMORY/,
      /emory allocation of size \d+ failed/,
      /Not enough memory for command submission/,
      /(failed|unable) to allocate (Vulkan|SYCL|CUDA|ROCm)\w{1,6} buffer/,
      /Failed to allocate a buffer/,
      /No suitable memory type found/,
      /NV_ERR_NO_MEMORY/,
      /CommandBufferCallbackErrorOutOfMemory/,
      /UR_RESULT_ERROR_OUT_OF_(RESOURCES|HOST_MEMORY)/,
      /(CUDA|ROCm) error: out of memory/,
    ],
    causes: ['device-lost'],
  },
  {
    kind: 'out-of-memory',
    summary: 'An allocation failed.',
    advice: [USE_LESS, 'Check how much memory is free, on the host and on the GPU.'],
    patterns: [
      /OutOf(Host|Pool)Memory/,
      /OUT_OF_HOST_MEMORY/,
      /std::bad_alloc/,
      /failed to allocate (weight )?tensors/,
      /(failed|unable) to allocate (\w+ ){0,3}(buffers?|memory|graph)\b/,
      /insufficient memory \(attempted/,
      /requires more system memory/,
      /runtime: out of memory/,
      /mmap failed: Cannot allocate memory/,
    ],
  },
];

/** No machine has a petabyte: such a figure is a subtraction that wrapped around. */
const ABSURD_MEBIBYTES = 2 ** 30;

const ACCOUNTING = {
  kind: 'memory-accounting',
  advice: [
    'Set -ngl and -c by hand: automatic fitting trusts these figures.',
    'Update ggml and the driver. Before 0.27, free memory could wrap around below zero.',
  ],
} satisfies Partial<DiagnosisRule>;

export const ACCOUNTING_RULES: (DiagnosisRule & typeof ACCOUNTING)[] = [
  {
    ...ACCOUNTING,
    summary: 'The device reports more free memory than it has.',
    patterns: [
      /Device memory: (\d+) MB \((\d+) MB free/,
      /\((\d+) MiB, (\d+) MiB free/,
      /Vulkan\d+ \([^|]{1,256}\| +(\d+) = +(\d+) \+/,
    ],
    holds: (total, free) => free > total,
  },
  {
    ...ACCOUNTING,
    summary: 'A memory figure has wrapped around below zero.',
    patterns: [
      /\b(\d{10,20})(?:\.\d+)? MiB\b/,
      /Vulkan\d+ \([^|]{1,256}\|.{0,100}\b(\d{10,20}) \|/,
    ],
    holds: (mebibytes) => mebibytes > ABSURD_MEBIBYTES,
  },
  {
    ...ACCOUNTING,
    summary: 'A compute buffer is far larger than its estimate.',
    patterns: [/buffer size of +([\d.]+) MiB, does not match expectation of +([\d.]+) MiB/],
    // Small differences are common in healthy runs.
    holds: (actual, expected) => actual > 1.5 * expected && actual > expected + 16,
  },
];
