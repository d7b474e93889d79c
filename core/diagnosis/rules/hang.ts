import type { DiagnosisRule } from '../rule.ts';
import { FIND_THE_OP } from './advice.ts';

const SHORTER_WORK =
  'Shorten each submission: a smaller batch (-ub), or a low GGML_VK_MAX_NODES_PER_SUBMIT.';

export const HANG_RULES: DiagnosisRule[] = [
  {
    kind: 'gpu-hang',
    summary: "Work on the GPU ran past amdgpu's time limit.",
    advice: [
      SHORTER_WORK,
      FIND_THE_OP,
      'If it is slow and not stuck, raise amdgpu.lockup_timeout.',
    ],
    patterns: [
      /\bring \S{1,40} timeout/,
      /amdgpu_job_timedout/,
      /\bring \d+ stalled for more than/,
      /MES failed to respon/,
    ],
  },
  {
    kind: 'gpu-hang',
    summary: "Work on the GPU ran past Intel's time limit, so its results may be partial.",
    advice: [
      SHORTER_WORK,
      FIND_THE_OP,
      "If it is slow and not stuck, raise i915.request_timeout_ms, or xe's job_timeout_ms.",
    ],
    patterns: [
      /Fence expiration time ?out/,
      /GPU HANG: ecode/,
      /Resetting \w+ for (preemption|stopped heartbeat|hang|no heartbeat)/,
      /Engine reset: engine_class/,
      /Timedout job: /,
    ],
  },
  {
    kind: 'gpu-hang',
    summary: "NVIDIA's driver gave up waiting for the GPU.",
    advice: [SHORTER_WORK, FIND_THE_OP, 'Try GGML_VK_DISABLE_COOPMAT2=1, and the newest driver.'],
    patterns: [/NVRM: Xid \([^)]{1,40}\): (8|109|119)\b/, /GPU is probably locked/],
  },
  {
    kind: 'gpu-hang',
    summary: 'Windows reset a GPU that had stopped responding.',
    advice: [SHORTER_WORK, 'If it is slow and not stuck, raise TdrDelay from its 2 seconds.'],
    patterns: [
      /Display driver \S{1,40} stopped responding/i,
      /Event ?ID\b.{0,24}\b4101\b/i,
      /VIDEO_(TDR_\w+|ENGINE_TIMEOUT_DETECTED)/,
      /LiveKernelEvent/,
      /(Resetting|Reset|Restarting) TDR occurred/,
      /DXGI_ERROR_DEVICE_HUNG/,
    ],
  },
  {
    kind: 'gpu-hang',
    summary: 'The GPU stopped making progress.',
    advice: [SHORTER_WORK, FIND_THE_OP, 'Restart the machine if the GPU does not come back.'],
    patterns: [
      /\bGPU (hang|hung|lockup)\b/i,
      /hangcheck (detected|recover|timer elapsed)/i,
      /syncpoint deadlock/,
      /kgsl.{0,120}(gpu timeout|gpu fault|[Pp]reemption time)/,
      /gpu sched timeout/,
      /\b(panthor|panfrost|mali|lima|powervr|pvr|asahi|nouveau)\b.{0,120} timeout\b/i,
      /Job (Hard-Stopped|has been on the GPU for too long)/,
      /Resetting GPU for hang/,
      /GPU Timeout Error/,
      /CommandBufferCallbackError(Timeout|Hang)/,
    ],
    // Options and parameters have such names too.
    except: /timeout ?=|_timeout\b/,
  },
  {
    kind: 'gpu-hang',
    summary: 'The kernel reset the GPU.',
    advice: ["The reason stands before the reset in the kernel's log.", SHORTER_WORK],
    patterns: [
      /GPU reset(\(\d+\))? (begin|succeeded|failed)/,
      /lost due to GPU reset/,
      /\b[Rr]ing \S{1,40} reset (succeeded|failed)/,
      /\[drm\] device wedged/,
      /declared device \S+ as wedged/,
    ],
  },
];
