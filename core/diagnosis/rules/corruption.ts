import type { DiagnosisRule, LogSignature } from '../rule.ts';
import { FIND_THE_OP, KERNEL_LOG } from './advice.ts';

const CHECK_BOUNDS = "Check the shader's bounds for sizes that are no multiple of its workgroup.";

export const CORRUPTION_RULES: DiagnosisRule[] = [
  {
    kind: 'memory-corruption',
    summary: 'The GPU touched memory that was not its own.',
    advice: [
      FIND_THE_OP,
      CHECK_BOUNDS,
      "The validation layer's GPU-assisted mode can name the access.",
    ],
    patterns: [
      /\[(gfxhub|mmhub)\d?\] .{0,12}page fault/,
      /_PROTECTION_FAULT_(STATUS|ADDR)/,
      /GPU(VM)? fault detected/,
      /Memory access fault by GPU/,
      /Unhandled Page fault in AS/i,
      /GPU (PAGE FAULT|Page Fault|Address Fault)/,
      /gpu fault: (ttbr0|iova)/,
      /NVRM: Xid \([^)]{1,40}\): 31\b/,
      /NVRM: Xid .{0,200}(Out Of Range|Misaligned) Address/i,
      /MMU (Fault: ENGINE|error from client)/,
      /Engine memory CAT error/,
      /\bxe .{0,60}Fault response: Unsuccessful/,
      /nouveau .{0,60}fault .{0,12}\[(VIRT_)?(READ|WRITE)\]/,
      /CommandBufferCallbackErrorPageFault/,
      /ggml_vulkan: +address fault/i,
    ],
    causes: ['gpu-hang'],
  },
  {
    kind: 'memory-corruption',
    summary: 'An op wrote outside its output tensor.',
    advice: [
      CHECK_BOUNDS,
      {
        step: "Read the kernel's log: work that a timeout cut short damages sentinels too.",
        unless: KERNEL_LOG,
      },
    ],
    patterns: [/sentinel mismatch/],
  },
  {
    kind: 'memory-corruption',
    summary: "The GPU's memory has errors that it could not correct.",
    advice: ['This is a fault of the hardware. Check it with `nvidia-smi -q -d ECC`.'],
    patterns: [/NVRM: Xid \([^)]{1,40}\): (48|64|94|95|140)\b/],
  },
];

const SANITIZER: LogSignature = { patterns: [/AddressSanitizer: /] };

/** It ranks low, since the clean-up after a lost device or a failed allocation may free twice. */
export const DAMAGED_HEAP: DiagnosisRule = {
  kind: 'memory-corruption',
  summary: 'The process damaged its own memory.',
  advice: [
    { step: 'Build with -fsanitize=address, to stop at the first bad access.', unless: SANITIZER },
    {
      step: "The report's first stack is the bad access, and the next ones show whose memory it was.",
      needs: SANITIZER,
    },
  ],
  patterns: [
    /double free (or corruption|detected)/,
    /corrupted (size vs|double-linked|top size|unsorted chunks)/,
    /(free|malloc|realloc|munmap_chunk|malloc_consolidate)\(\): (invalid|unaligned|corrupt|memory corr)/,
    /\*\*\* (stack smashing|buffer overflow) detected/,
    /AddressSanitizer: (\w+-buffer-\w+|\w+-use-after-\w+|attempting)/,
    /Scudo ERROR: (corrupted|invalid)/,
    /0xc0000374/i,
  ],
  causes: ['device-lost', 'out-of-memory'],
};
