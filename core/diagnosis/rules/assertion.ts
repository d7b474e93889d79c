import type { DiagnosisRule, LogSignature } from '../rule.ts';

const READ_THE_LINE = 'Read the source at that line, in the commit that was built.';

const BAD_NUMBERS: LogSignature = {
  patterns: [/[Aa]ssertion .{0,400}(nan|isinf|isfinite|prob|__sum|found)/i],
};

export const ASSERTION_RULES: DiagnosisRule[] = [
  {
    kind: 'assertion',
    summary: 'ggml stopped because the Vulkan backend cannot run an op that was placed on it.',
    advice: [
      'Try f16 for the KV cache, and flash attention off.',
      "If `supports_op` accepts the op, the fault is the backend's: report it with the types.",
    ],
    patterns: [
      /pre-allocated tensor .{0,300}cannot run the operation/,
      /Missing (CPY op for types|quantize pipeline)/,
      /ggml_vulkan: Error: Missing /,
    ],
  },
  {
    kind: 'assertion',
    summary: "One of ggml's own checks failed.",
    advice: [
      READ_THE_LINE,
      'Try the newest commit, then report it with the command and the model.',
    ],
    patterns: [
      /GGML_ASSERT(\(.{1,2000}\) failed|: )/,
      /:\d+: GGML_ASSERT\(/,
      /\.\w{1,3}:\d+: fatal error$/,
      // GGML_ABORT prints only the place and a message.
      /ggml[\w\\/-]{0,80}\.(c|cpp|cu|h|m):\d+: (?!\s|warning|note|error|undefined|more undef)/,
      /src[\\/]llama[\w-]{0,40}\.(cpp|h):\d+: (?!\s|warning|note|error|undefined|more undef)/,
      /WHISPER_ASSERT: /,
      /#\d+ .{0,300}\bggml_abort\b/,
    ],
    // A debugger shows the format string, and a compiler the macro's text.
    except: /#\s*define|note: /,
  },
  {
    kind: 'assertion',
    summary: 'An assertion failed.',
    advice: [
      READ_THE_LINE,
      {
        step: 'It is about probabilities or NaN, so an op gave a wrong result before: run the op tests.',
        needs: BAD_NUMBERS,
      },
    ],
    patterns: [
      /[Aa]ssertion [`'"‘].{1,2000}['"’] failed/,
      /Assertion failed[:!]/,
      /failed assertion [`']/,
    ],
  },
];
