import type { DiagnosisRule } from '../rule.ts';

const STUCK_OR_SLOW = [
  "Look in the system's log for a GPU timeout or a killed process at that moment.",
  'A busy CPU means that the driver is compiling shaders, which is slow until its cache is filled.',
];

/** Holds when `test-backend-ops` never prints its totals. */
export const STOPPED_TESTS: DiagnosisRule = {
  kind: 'incomplete',
  summary: 'The tests stop before their end, and nothing says why.',
  advice: [
    'A case is named only after it ran, so the one at fault is not shown: `vklab ops` finds it.',
    ...STUCK_OR_SLOW,
  ],
  patterns: [],
  vague: true,
};

/** Holds when the log's last line announces work. */
export const UNFINISHED_STEP: DiagnosisRule & { lastLine: RegExp[] } = {
  kind: 'incomplete',
  summary: 'The log stops in the middle of a step, and nothing says why.',
  advice: STUCK_OR_SLOW,
  patterns: [],
  lastLine: [
    /warming up the model|warmup (prompt|generation) run|(prompt|generation|depth) run \d+\//,
    /(?<!error )loading (the )?model|(?<!to )load the model|waiting for (server|llama runner)/i,
    /processing task|new prompt,|prompt processing|prompt done|kv cache rm|memory_seq_rm/,
    /main: processing '|calculating perplexity|generating image|sampling using/,
    /Compiling shaders\.*$|Generat(e|ing) (vulkan|and compiling) shaders/,
    // A debug build names each step as it starts it.
    /^ggml_vk_\w+\(.{0,400}\)$/,
    // The dots of a model being loaded, a table of llama-bench with no row, and builds under way.
    /^\.{10,}$/,
    /^\| -{8,} \|.{0,400}-: \|$/,
    /^\[ {1,2}\d{1,2}%\] (Building|Linking|Generat)/,
    /^\[(\d+)\/(?!\1\])\d+\] (Building|Linking|Generat)/,
    /^\s*Start +\d+: \S+$/,
  ],
  vague: true,
};

export const NOTHING_RAN: DiagnosisRule = {
  kind: 'incomplete',
  summary: 'No case ran: the selected ones are not supported, or do not exist.',
  advice: ['Check -o and -p. `test-backend-ops support` shows what the device can run.'],
  patterns: [/no test case (ran|matches)/],
  vague: true,
};

export const INCOMPLETE_RULES: DiagnosisRule[] = [
  NOTHING_RAN,
  STOPPED_TESTS,
  {
    kind: 'incomplete',
    summary: 'The run was cancelled or met its time limit.',
    advice: STUCK_OR_SLOW,
    patterns: [
      /The operation was canceled/,
      /exceeded the maximum execution time/,
      /The action .{0,200}has timed out/,
      /runner (has received a shutdown signal|.{0,80}lost communication)/,
      /Process completed with exit code (124|143)/,
      /\*\*\*Timeout/,
      /\d - \S+ \(Timeout\)/,
      /timed out waiting for llama runner/,
    ],
    vague: true,
  },
];
