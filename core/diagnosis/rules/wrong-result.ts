import type { DiagnosisRule } from '../rule.ts';
import { NOTHING_RAN } from './incomplete.ts';

const RUN_ALONE = "Run one failing case alone: `test-backend-ops -o 'CASE'`.";
const SWITCH_OFF =
  'Set GGML_VK_DISABLE_FUSION, _COOPMAT, _INTEGER_DOT_PRODUCT and _F16 in turn, to see which path is at fault.';

export const WRONG_RESULT_RULES: DiagnosisRule[] = [
  {
    kind: 'wrong-result',
    summary: "The GPU's result differs from the CPU's by more than the tolerance.",
    advice: [
      RUN_ALONE,
      SWITCH_OFF,
      'Inputs are random, so an error close to the tolerance may come and go.',
    ],
    patterns: [/\] ERR = \S+ > /, /\] NMSE = \S+ > /, /\] MAA = \S+ > /, /ERROR: avg_err=/],
  },
  {
    kind: 'wrong-result',
    summary: 'The GPU gave NaN or infinity where a number was expected.',
    advice: [RUN_ALONE, 'If GGML_VK_DISABLE_F16=1 cures it, a 16-bit value overflows.'],
    patterns: [
      /\] NaN at index/,
      /\] inf (sign )?mismatch/,
      /nonfinite gradient/,
      /ERROR: Invalid value in /,
      /PPL = -?(nan|inf)/,
      /\[\d+\]-?nan,/,
    ],
  },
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
    summary: 'Not all tests passed, and the lines that say which are not in the log.',
    advice: ['Search the whole output for FAIL.'],
    patterns: [/\b(\d+)\/(\d+) (?:tests|backends) passed/],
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
  {
    kind: 'wrong-result',
    summary: 'The model repeats one character, which is how NaN in its logits shows.',
    advice: ['Check that it is sound with -ngl 0, then run the op tests.', SWITCH_OFF],
    patterns: [/GGGGG{26}/, /\?\?\?\?\?{26}/, /[^@]@@@@@{26}/],
    inModelText: true,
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
