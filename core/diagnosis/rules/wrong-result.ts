import type { DiagnosisRule } from '../rule.ts';
import { NO_FAILURE } from '../tidied-results.ts';
import { NOTHING_RAN } from './incomplete.ts';

const RUN_ALONE = "Run one failing case alone: `test-backend-ops -o 'CASE'`.";
const SWITCH_OFF =
  'Set GGML_VK_DISABLE_FUSION, _COOPMAT, _INTEGER_DOT_PRODUCT and _F16 in turn, to see which path is at fault.';

export const MODEL_ADVICE = [
  'Check that the output is right with -ngl 0 (num_gpu 0 in ollama), then run `vklab ops`.',
  SWITCH_OFF,
];

/** An error over its tolerance, with or without the spaces and signs that ggml prints. */
const OVER_TOLERANCE = ['ERR', 'NMSE', 'MAA'].flatMap((measure) =>
  [' ', '=', ':'].map(
    (sign) => new RegExp(`\\b${measure}${sign}[ =]{0,3}(\\d|inf|-?nan)\\S* ?> ?\\d`),
  ),
);

/** What shows that a line is about an op: a case, a parameter or a type after its name. */
const OP =
  /\b[A-Z][A-Z\d_]{2,40}(\W{1,8}(\w+=|(b?f16|f32|i?q\d\w*)\b)|_(MAT|ID|EXT|MAX|NORM|ROWS)\b)/;

/** ollama panics on it, so it ranks above a crash. */
export const NAN_IN_MODEL: DiagnosisRule = {
  kind: 'wrong-result',
  summary: "The model's results are NaN or infinite.",
  advice: MODEL_ADVICE,
  patterns: [
    /logits\b.{0,40}\bNaN/i,
    /\bNaNs?\b.{0,40}logits/i,
    /unsupported value: (NaN|[+-]Inf)/,
    /embedding.{0,40}contains? NaN/i,
  ],
  except: /\b(no|without) NaN/i,
};

export const WRONG_RESULT_RULES: DiagnosisRule[] = [
  {
    kind: 'wrong-result',
    summary: "The GPU's result differs from the CPU's by more than the tolerance.",
    advice: [
      RUN_ALONE,
      SWITCH_OFF,
      'Inputs are random, so an error close to the tolerance may come and go.',
    ],
    patterns: [...OVER_TOLERANCE, /ERROR: avg_err=/],
  },
  {
    kind: 'wrong-result',
    summary: 'The GPU gave NaN or infinity where a number was expected.',
    advice: [RUN_ALONE, 'If GGML_VK_DISABLE_F16=1 cures it, a 16-bit value overflows.'],
    patterns: [
      /\bNaN at index/,
      /\binf (sign )?mismatch/,
      /nonfinite gradient/,
      /ERROR: Invalid value in /,
    ],
  },
  { ...NAN_IN_MODEL, patterns: [/PPL = -?(nan|inf)/, /\[\d+\]-?nan,/] },
  {
    kind: 'wrong-result',
    summary: 'The same input gave different results.',
    advice: [RUN_ALONE, 'Look for a missing barrier, or for memory that is read before it is set.'],
    patterns: [/\] not deterministic/],
  },
  {
    kind: 'wrong-result',
    summary: 'A case failed its comparison with the CPU.',
    advice: [RUN_ALONE, SWITCH_OFF],
    patterns: [/\): (compare failed )?FAIL$/, /["']test failed["']/],
  },
  {
    kind: 'wrong-result',
    summary: 'Some cases failed, and the lines that say how are not in the log.',
    advice: [RUN_ALONE],
    patterns: [/Failing tests:/, /\): .{1,400}FAIL$/, /["']compare failed["']/],
    vague: true,
  },
  {
    kind: 'wrong-result',
    summary: 'A case is reported as failed, in other words than those of test-backend-ops.',
    advice: [RUN_ALONE, SWITCH_OFF],
    patterns: [/\bFAIL(ED|S)?\b/, /=[^=()]{1,512}\)\W{1,8}fail(ed|s)?\W{0,4}$/i],
    within: OP,
    except: NO_FAILURE,
    vague: true,
  },
  {
    kind: 'wrong-result',
    summary: 'Some tests failed, and the lines that say which are not in the log.',
    advice: ['Search the whole output for FAIL.'],
    patterns: [/\b[1-9]\d* ?(\/|of|out of) ?\d+ (tests |cases )?fail(ed)?\b/i],
    within: /\b(tests|cases)\b|FAIL/,
    vague: true,
  },
  {
    kind: 'wrong-result',
    summary: 'Not all tests passed, and the lines that say which are not in the log.',
    advice: ['Search the whole output for FAIL.'],
    patterns: [/\b(\d+) ?(?:\/|of|out of) ?(\d+) (?:tests|cases|backends) passed/],
    holds: (passed, total) => passed < total,
    unless: NOTHING_RAN,
    vague: true,
  },
  {
    kind: 'wrong-result',
    summary: 'A backend failed its tests, and the lines that say how are not in the log.',
    advice: ['Search the whole output for FAIL.'],
    patterns: [/Backend \S+: FAIL/],
    unless: NOTHING_RAN,
    vague: true,
  },
];

/** CTest says this of any test that ends badly, even by a time limit, so every cause outranks it. */
export const CTEST_FAILED: DiagnosisRule = {
  kind: 'wrong-result',
  summary: 'A test failed, and the lines that say how are not in the log.',
  advice: ['Run `ctest --rerun-failed --output-on-failure`, and diagnose its output.'],
  patterns: [
    /\*\*\*Failed/,
    /The following tests FAILED:/,
    /\d - \S+ \(Failed\)/,
    /\b[1-9]\d* tests failed out of \d/,
  ],
  vague: true,
};
