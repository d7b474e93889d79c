import type { AdviceStep, LogSignature } from '../rule.ts';
import { FRAME } from './threads.ts';

/** A frame of gdb, a sanitizer, a tombstone, lldb, macOS, glibc or .NET. */
export const STACK: LogSignature = {
  patterns: [
    ...[0, 1, 2].flatMap((depth) =>
      [`#${depth}  \\S`, `#${depth} 0x`, `#0${depth} `].map((frame) => new RegExp(frame)),
    ),
    /#\d+ +0x[\da-f]+ in /,
    /#\d+ pc /,
    /frame #\d/,
    /^Thread \d+ Crashed/,
    /\)\[0x[\da-f]+\]/,
    /\) \[0x[\da-f]+\]/,
    /^ {0,8} at [A-Z]\w*\.[\w.<>`]{1,200}\(/,
  ],
};

const LAYER_FRAME: LogSignature = { patterns: [/VkLayer_/], within: FRAME, onCrashedThread: true };

const EXIT_FRAME: LogSignature = {
  patterns: [/vkDestroy(Instance|Device)\b/, /run_exit_handlers/, /cxa_finalize/, /_dl_fini/],
  within: FRAME,
  onCrashedThread: true,
};

/** A kernel's line about a GPU. */
export const KERNEL_LOG: LogSignature = {
  patterns: [/NVRM: /, /\[drm[\]:]/, /\b(amdgpu|i915|xe|nouveau) 0000:/, /\bkgsl/, /nvlddmkm/],
};

export const LISTED_OPS: LogSignature = {
  patterns: [/ggml_vulkan: device lost on .{0,80}\(nodes \d+ to/],
};

export const FIND_THE_OP: AdviceStep = {
  step: 'GGML_VK_SERIALIZE_SUBMISSIONS=1 names the ops that were running.',
  unless: LISTED_OPS,
};

/** What the frames of a crash suggest, whatever it died of. */
export const FRAME_ADVICE: AdviceStep[] = [
  {
    step: 'It died while shutting down, after its work. Free each backend before the program exits.',
    needs: EXIT_FRAME,
  },
  {
    step: 'The stack passes through a Vulkan layer. Try VK_LOADER_LAYERS_DISABLE=~all~.',
    needs: LAYER_FRAME,
  },
];

export const STACK_ADVICE: AdviceStep[] = [
  ...FRAME_ADVICE,
  {
    step: 'Run it under a debugger for a stack: frames in a driver point away from ggml.',
    unless: STACK,
  },
  {
    step: "Read the stack from its top, down to the first frame in ggml or in the program's own code.",
    needs: STACK,
  },
];

export const NOTHING_FOUND_ADVICE = [
  "If something did go wrong, add the system's log of that time: `dmesg`, logcat or the event log.",
  'Run it again with more output, and keep stderr too: -v for llama.cpp, OLLAMA_DEBUG=1 for ollama.',
  'If the output is wrong, compare with -ngl 0. If that is right, `vklab ops BUILD` looks for the op.',
];
