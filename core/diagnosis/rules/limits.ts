import type { DiagnosisRule } from '../rule.ts';

export const LIMIT_RULES: DiagnosisRule[] = [
  {
    kind: 'device-limit',
    summary: "The device's shared memory is too small for ggml's matrix multiplication.",
    advice: [
      'Use ggml 0.15 or later, which fits in 16 KiB on a device with fp16.',
      'Unset GGML_VK_DISABLE_F16: without fp16 the tiles are twice the size.',
    ],
    patterns: [/Shared memory size too small/],
  },
  {
    kind: 'device-limit',
    summary: 'The device lacks Vulkan 1.2 or a feature that ggml needs, such as 16-bit storage.',
    advice: ['Try a newer driver, or another one for this GPU. No setting of ggml avoids this.'],
    patterns: [
      /does not support 16-bit storage/,
      /Vulkan 1\.\d required/,
      /(error loading model|what\(\)|runtime_error): {1,2}Unsupported device/,
    ],
  },
  {
    kind: 'device-limit',
    summary: 'One buffer is larger than the device allows, however much memory is free.',
    advice: [
      'Make the largest tensor smaller: a smaller batch, context or image, or tiling.',
      'Flash attention avoids the largest attention buffer.',
    ],
    patterns: [
      /Requested buffer size exceeds/,
      /Requested preallocation size is too large/,
      /tensor .{1,120} is too large (to fit in a|for) \S+ buffer/,
    ],
  },
  {
    kind: 'device-limit',
    summary: "ggml asked for more than one of the device's limits allows.",
    advice: [
      'Try a smaller batch (-ub) or context.',
      'The op should split its work or be declared unsupported: report it with the shapes.',
    ],
    patterns: [
      /GGML_ASSERT.{0,300}(limits\.max|subgroup_m(in|ax)_size|max_(memory_alloc|buffer_size))/,
    ],
  },
  {
    kind: 'validation',
    summary: 'The validation layer saw Vulkan used against its specification.',
    advice: [
      'Look up the first VUID in the specification: later errors often follow from it.',
      'Run one op at a time, to find the case that raises it.',
    ],
    patterns: [
      /Validation Error\b/,
      /VUID-[\w-]{1,160} ?\(ERROR/,
      /\[ VUID-[\w-]{1,160} \] /,
      /SYNC-HAZARD-/,
    ],
    context: 1,
  },
  {
    // It ranks below validation, whose messages it reads.
    kind: 'device-limit',
    summary: "A call went past one of the device's limits.",
    advice: ['Compare the value with the limit in `vulkaninfo`, and try a smaller batch.'],
    patterns: [
      /(greater|larger|more) than .{0,80}\bmax[A-Z][a-z]+[A-Z]/,
      /exceeds? .{0,80}\bmax[A-Z][a-z]+[A-Z]/,
    ],
  },
];
