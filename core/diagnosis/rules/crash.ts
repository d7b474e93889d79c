import { BEFORE_SIGNAL } from '../localised-signal-messages.ts';
import type { DiagnosisRule } from '../rule.ts';

const GET_A_STACK = 'Run it under a debugger for a stack: frames in a driver point away from ggml.';
const OTHER_CPU = 'Build with -DGGML_NATIVE=OFF, and without the CPU features that this one lacks.';
const READ_ABOVE = 'The reason is usually in the lines just before.';

/** Signals as Linux numbers them, with the words that shells use for them. */
const SIGNALS: [name: string, number: number, words: string, meaning: string, advice: string][] = [
  ['SIGSEGV', 11, 'Segmentation fault', 'a bad memory access', GET_A_STACK],
  ['SIGBUS', 7, 'Bus error', 'an access to memory that is gone or misaligned', GET_A_STACK],
  ['SIGILL', 4, 'Illegal (hardware )?instruction', 'an instruction that this CPU lacks', OTHER_CPU],
  ['SIGFPE', 8, 'Floating point exception', 'an integer division by zero', GET_A_STACK],
];

const WINDOWS_CODES: [code: number, meaning: string, advice: string][] = [
  [0x80000003, 'a breakpoint, as a failed assertion of a debug build is', READ_ABOVE],
  [0xc0000005, 'an access violation', GET_A_STACK],
  [0xc0000006, 'an access to a mapped file that could not be read', GET_A_STACK],
  [0xc000001d, 'an instruction that this CPU lacks', OTHER_CPU],
  [0xc0000094, 'an integer division by zero', GET_A_STACK],
  [0xc0000096, 'an instruction that only the kernel may use', GET_A_STACK],
  [0xc00000fd, 'a stack overflow', GET_A_STACK],
  [0xc0000374, 'a damaged heap', GET_A_STACK],
  [0xc0000409, 'a fast fail, which is how abort() ends on Windows', READ_ABOVE],
  [0xc0000417, 'a bad argument to a function of the C library', GET_A_STACK],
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
    advice: [advice],
    patterns: [...signalPatterns(name, number), new RegExp(words, 'i')],
  }),
);

const windowsRules = WINDOWS_CODES.map(
  ([code, meaning, advice]): DiagnosisRule => ({
    kind: 'crash',
    summary: `The process ended with 0x${code.toString(16).toUpperCase()}, ${meaning}.`,
    advice: [advice],
    // Tools print the code in hexadecimal, or as a number with or without its sign.
    patterns: [`(0x)?${code.toString(16)}`, code, -(code | 0)].map(
      (form) => new RegExp(`\\b${form}\\b`, 'i'),
    ),
  }),
);

export const CRASH_RULES: DiagnosisRule[] = [
  {
    kind: 'crash',
    summary: 'The process threw an exception that nothing caught.',
    advice: ["The exception's message says what failed. `catch throw` in gdb shows where."],
    patterns: [/terminate called /, /terminating (due to|with) uncaught/, /^\s*what\(\): /],
  },
  ...signalRules,
  ...windowsRules,
  {
    kind: 'crash',
    summary: 'The process met an instruction that this CPU lacks.',
    advice: [OTHER_CPU],
    patterns: [/\*\*\*Exception: Illegal/, /\(ILLEGAL\)/, /trap invalid opcode/],
  },
  {
    kind: 'crash',
    summary: 'The process made a bad memory access.',
    advice: [GET_A_STACK],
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
    advice: [READ_ABOVE, GET_A_STACK],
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
    advice: [GET_A_STACK],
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
];
