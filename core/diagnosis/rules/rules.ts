import type { DiagnosisRule } from '../rule.ts';
import { ASSERTION_RULES } from './assertion.ts';
import { BUILD_RULES } from './build.ts';
import { CORRUPTION_RULES, DAMAGED_HEAP } from './corruption.ts';
import { CPU_FALLBACK_RULES } from './cpu-fallback.ts';
import { CRASH_RULES } from './crash.ts';
import { DEVICE_LOST_RULES } from './device-lost.ts';
import { DRIVER_RULES } from './driver.ts';
import { GARBLED_OUTPUT_RULES } from './garbled-output.ts';
import { HANG_RULES } from './hang.ts';
import { INCOMPLETE_RULES, UNFINISHED_STEP } from './incomplete.ts';
import { LIMIT_RULES } from './limits.ts';
import { ACCOUNTING_RULES, OUT_OF_MEMORY_RULES } from './memory.ts';
import { BACKEND_FAILED, START_RULES } from './startup.ts';
import { CTEST_FAILED, NAN_IN_MODEL, WRONG_RESULT_RULES } from './wrong-result.ts';

/**
 * Every rule, from causes to effects: a hung GPU loses its device, which throws, which aborts.
 * The first rule that holds in a log is its root cause. Within a kind the most telling comes first.
 */
export const RULES: DiagnosisRule[] = [
  ...BUILD_RULES,
  ...START_RULES,
  ...LIMIT_RULES,
  ...DRIVER_RULES,
  ...HANG_RULES,
  ...CORRUPTION_RULES,
  ...DEVICE_LOST_RULES,
  ...OUT_OF_MEMORY_RULES,
  DAMAGED_HEAP,
  BACKEND_FAILED,
  ...ASSERTION_RULES,
  NAN_IN_MODEL,
  ...CRASH_RULES,
  ...WRONG_RESULT_RULES,
  ...GARBLED_OUTPUT_RULES,
  ...CPU_FALLBACK_RULES,
  ...ACCOUNTING_RULES,
  ...INCOMPLETE_RULES,
  CTEST_FAILED,
  UNFINISHED_STEP,
];
