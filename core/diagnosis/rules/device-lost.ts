import type { AdviceStep, DiagnosisRule } from '../rule.ts';
import { FIND_THE_OP, KERNEL_LOG, LISTED_OPS } from './advice.ts';

const SYSTEM_LOG: AdviceStep = {
  step: "The cause is in the system's log: add `dmesg`, logcat or the event log to this one.",
  unless: KERNEL_LOG,
};

export const DEVICE_LOST_RULES: DiagnosisRule[] = [
  {
    kind: 'device-lost',
    summary: 'The GPU dropped off the bus.',
    advice: ['Check its power, cooling and seating, then restart the machine.'],
    patterns: [/fallen off the bus/, /device lost from bus/, /NVRM: Xid \([^)]{1,40}\): 79\b/],
  },
  {
    kind: 'device-lost',
    summary: 'The device was lost while it ran the ops that ggml lists.',
    advice: ['Run those ops alone with `test-backend-ops -o`.', SYSTEM_LOG],
    patterns: LISTED_OPS.patterns,
    context: 4,
  },
  {
    kind: 'device-lost',
    summary: 'The driver reported the device lost, most often after a timeout or a bad access.',
    advice: [
      SYSTEM_LOG,
      FIND_THE_OP,
      'Try a smaller batch (-ub), or a low GGML_VK_MAX_NODES_PER_SUBMIT.',
    ],
    patterns: [
      /ErrorDeviceLost/,
      /DeviceLostError/,
      /ERROR_DEVICE_LOST/,
      /ggml_vulkan: device (lost|fault) on/,
      /CS has been (cancelled|rejected)/,
      /DXGI_ERROR_DEVICE_(REMOVED|RESET)/,
      /Lost VkDevice/,
    ],
  },
  {
    kind: 'device-lost',
    summary: "NVIDIA's driver reported an error on the GPU.",
    advice: ["Look up the number in NVIDIA's list of Xid errors, and try the newest driver."],
    patterns: [
      // 45 is the clean-up after a process was killed, and 63 and 92 are corrected errors.
      /NVRM: Xid \([^)]{1,40}\): (?!(45|63|92)\b)\d/,
      /(Source|Provider ?Name)\W{1,24}nvlddmkm/,
      /from source nvlddmkm/,
      /Error occurred on GPUID/,
    ],
    vague: true,
  },
];
