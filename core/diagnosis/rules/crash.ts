import { groupBy } from '../../group-by.ts';
import { listed } from '../../text-format.ts';
import { BEFORE_SIGNAL } from '../localised-signal-messages.ts';
import type { DiagnosisRule } from '../rule.ts';
import { STACK, STACK_ADVICE } from './advice.ts';
import { roundedWindowsCode, windowsCodeName, windowsCodePatterns } from './windows-codes.ts';

type Advice = DiagnosisRule['advice'];

const OTHER_CPU = [
  'Build with -DGGML_NATIVE=OFF, and without the CPU features that this one lacks.',
];
const READ_ABOVE = ['The reason is usually in the lines just before.'];
const RUN_DIRECTLY = [
  "The reason is in the application's own log, or in the system's: diagnose that.",
  "Load the same model with llama.cpp's llama-cli, which prints the error, and try fewer GPU layers.",
];

/** Signals as Linux numbers them, with the words that shells use for them. */
const SIGNALS: [name: string, number: number, words: string, meaning: string, advice: Advice][] = [
  ['SIGSEGV', 11, 'Segmentation fault', 'a bad memory access', STACK_ADVICE],
  ['SIGBUS', 7, 'Bus error', 'an access to memory that is gone or misaligned', STACK_ADVICE],
  ['SIGILL', 4, 'Illegal (hardware )?instruction', 'an instruction that this CPU lacks', OTHER_CPU],
  ['SIGFPE', 8, 'Floating point exception', 'an integer division by zero', STACK_ADVICE],
];

const WINDOWS_CODES: [code: number, meaning: string, advice: Advice][] = [
  [0x80000003, 'a breakpoint, as a failed assertion of a debug build is', READ_ABOVE],
  [0xc0000005, 'an access violation', STACK_ADVICE],
  [0xc000001d, 'an instruction that this CPU lacks', OTHER_CPU],
  [0xc0000006, 'an access to a mapped file that could not be read', STACK_ADVICE],
  [0xc0000094, 'an integer division by zero', STACK_ADVICE],
  [0xc0000096, 'an instruction that only the kernel may use', STACK_ADVICE],
  [0xc00000fd, 'a stack overflow', STACK_ADVICE],
  [0xc0000374, 'a damaged heap', STACK_ADVICE],
  [0xc0000409, 'a fast fail, which is how abort() ends on Windows', READ_ABOVE],
  [0xc0000417, 'a bad argument to a function of the C library', STACK_ADVICE],
  [0xe06d7363, 'a C++ exception that nothing caught', READ_ABOVE],
];

function signalPatterns(name: string, number: number): RegExp[] {
  return [
    new RegExp(`\\b${name}\\b`),
    new RegExp(`(killed by|terminated (by|with)|Fatal) signal:? ${number}\\b`, 'i'),
    // systemd
    new RegExp(`code=(killed|dumped), (status=\\d+/|signal=)${name.replace('SIG', '')}\\b`),
    new RegExp(`exit(ed)?( with)?[ _]?(code|status)?[ :=(]{1,3}${128 + number}\\b`, 'i'),
  ];
}

/** A word that is common in other text too, where a shell puts it. macOS adds SIGKILL's number. */
function shellWord(word: string): RegExp {
  return new RegExp(`${word}(?<=${BEFORE_SIGNAL}${word})(:? 9)?( {2}|$)`);
}

const signalRules = SIGNALS.map(
  ([name, number, words, meaning, advice]): DiagnosisRule => ({
    kind: 'crash',
    summary: `The process died of ${name}, ${meaning}.`,
    advice,
    patterns: [...signalPatterns(name, number), new RegExp(words, 'i')],
  }),
);

const windowsRules = WINDOWS_CODES.map(
  ([code, meaning, advice]): DiagnosisRule => ({
    kind: 'crash',
    summary: `The process ended with ${windowsCodeName(code)}, ${meaning}.`,
    advice,
    patterns: windowsCodePatterns(code),
  }),
);

const roundedRules = [...groupBy(WINDOWS_CODES, ([code]) => roundedWindowsCode(code))].map(
  ([rounded, codes]): DiagnosisRule => {
    const likely = codes
      .slice(0, 3)
      .map(([code, meaning]) => `${windowsCodeName(code)} (${meaning})`);
    return {
      kind: 'crash',
      summary: `The process ended with a Windows code that was rounded, and may be ${listed(likely, 'or')}.`,
      advice: RUN_DIRECTLY,
      patterns: [new RegExp(`\\b${rounded}\\b`)],
    };
  },
);

export const CRASH_RULES: DiagnosisRule[] = [
  {
    kind: 'crash',
    summary: 'The process threw an exception that nothing caught.',
    advice: [
      "The exception's message says what failed.",
      { step: '`catch throw` in gdb shows where.', unless: STACK },
    ],
    patterns: [/terminate called /, /terminating (due to|with) uncaught/, /^\s*what\(\): /],
  },
  ...signalRules,
  ...windowsRules,
  ...roundedRules,
  {
    kind: 'crash',
    summary: 'The program panicked, which is how Go ends on an error that it does not handle.',
    advice: ["The panic's message says what failed, and the first goroutine below it says where."],
    patterns: [/(^\s*|: |")panic: \S/, /http: panic serving/],
  },
  {
    kind: 'crash',
    summary: 'The process met an instruction that this CPU lacks.',
    advice: OTHER_CPU,
    patterns: [/\*\*\*Exception: Illegal/, /\(ILLEGAL\)/, /trap invalid opcode/],
  },
  {
    kind: 'crash',
    summary: 'The process made a bad memory access.',
    advice: STACK_ADVICE,
    patterns: [
      /access ?violation/i,
      /segfault at /,
      /traps: .{0,80}general protection/,
      /EXC_BAD_ACCESS/,
      /AddressSanitizer: SEGV/,
      /\(SEGFAULT\)/,
    ],
  },
  {
    kind: 'crash',
    summary: 'The process was killed, most often for want of memory or by a time limit.',
    advice: ['Look for the OOM killer in `dmesg`.'],
    patterns: [shellWord('Killed'), /signal: killed/, ...signalPatterns('SIGKILL', 9)],
  },
  {
    kind: 'crash',
    summary: 'The process aborted.',
    advice: [...READ_ABOVE, ...STACK_ADVICE],
    patterns: [
      ...signalPatterns('SIGABRT', 6),
      shellWord('Aborted'),
      /\d {1,4}abort {2}/,
      /(signal:|Subprocess|Child) aborted/,
      /Abort (trap|message)/,
      /zsh: abort/,
      /IOT instruction/,
    ],
  },
  {
    kind: 'crash',
    summary: 'The process crashed.',
    advice: STACK_ADVICE,
    patterns: [
      /core dumped/,
      /dumped core/,
      /\*\*\*Exception: /,
      /Faulting (application|module) name/,
      /Unhandled exception/i,
      /signal arrived during (cgo|external code) execution/,
      /Fatal signal \d/,
      /Trace\/(breakpoint|BPT) trap/,
      /\bstd::terminate\(\)/,
      /code=dumped/,
    ],
  },
  {
    kind: 'crash',
    summary: "ollama's runner ended with status 2, as Go does on a panic or a fatal signal.",
    advice: ["The reason is in the server's log, above the stacks of the goroutines."],
    patterns: [/llama runner (process has )?terminated.{1,12}exit status 2\b/],
    vague: true,
  },
  {
    kind: 'crash',
    summary: 'The process ended abnormally, and the log does not say why.',
    advice: RUN_DIRECTLY,
    patterns: [
      // Any other error code of Windows
      /exit(ed with)? (code|status)\W{1,3}(0x(f{8})?[ce][\da-f]{7}|32212\d{5}|-10737\d{5}|1844674407\d{10})\b/i,
      // LM Studio
      /\(Exit code: (null|-?[1-9]\d*)\)\. (Unknown error|Please check)/,
      /The model has crashed/,
      // ollama
      /while running the model: (unexpected EOF|.{0,200}(connection reset|forcibly closed))/,
      /model runner has unexpectedly stopped/,
    ],
    vague: true,
  },
];
