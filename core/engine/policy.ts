import * as z from 'zod';
import { patternSchema } from '../cases/selection.ts';
import { testChangeSchema } from '../cases/test-change.ts';
import { UNKNOWN_CHANGE } from '../cases/widening.ts';
import { dispatchSchema } from '../layer/evidence.ts';
import { chosenTwinSchema } from '../layer/twin.ts';
import { shapeOf } from '../options/option.ts';
import {
  allowLostSupport,
  allowWeakenedTests,
  budgetSeconds,
  compileTimeoutSeconds,
  hangTimeoutSeconds,
  repeats,
  scope,
  selection,
  skips,
  testsOnly,
  workers,
} from '../options/shared.ts';
import { durationsSchema } from './durations.ts';

/** What a job of any suite may run. Each suite's policy extends it. */
export const basePolicySchema = z.object({
  ...shapeOf({ selection, skips, budgetSeconds, hangTimeoutSeconds, workers }),
  /** Only these cases of the selection, under whatever name a build has for them. */
  cases: z.array(z.string()).nullable().default(null),
  /** Only in jobs that release 0.2.0 stored: patterns for the ops that it took to be affected. */
  affected: z.array(patternSchema).nullable().optional(),
  /** Why the change may affect cases whose traces it leaves alone. Null where traces show all. */
  wideningReason: z.string().nullable().default(UNKNOWN_CHANGE),
  /** The sides differ in the source of their shaders, and in nothing else that is built. */
  shadersOnly: z.boolean().optional(),
  /** Both sides are the same code with the same variables. Only the judge sets it. */
  identicalSides: z.boolean().optional(),
  /** How many tasks the job is cut into. They share its cases and its budget, and need no order. */
  slices: z.int().positive().default(1),
  /** The one to run, from 0. Only a lease names one: null stands for the whole job. */
  slice: z.int().nonnegative().nullable().default(null),
});
export type BasePolicy = z.infer<typeof basePolicySchema>;

/** The policy of a suite whose cases pass or fail, and are blamed by the engine's rules. */
export const casePolicySchema = basePolicySchema.extend({
  ...shapeOf({
    compileTimeoutSeconds,
    repeats,
    scope,
    testsOnly,
    allowLostSupport,
    allowWeakenedTests,
  }),
  /** Absent unless the change touches the test program. */
  testChange: testChangeSchema.optional(),
  /** Also run the cases that are listed shortly before one of `cases`. */
  neighbours: z.boolean().default(false),
  /** Another GPU's limits, which the layer imposes on both sides. */
  twin: chosenTwinSchema.nullable().default(null),
  /** What the latest night dispatched on this target and lineage. */
  dispatchedLastNight: z.array(dispatchSchema).default([]),
  /** Cases that base runs even when head passes them, which is how fixes are found. */
  recheckOnBase: z.union([z.literal('all'), z.array(z.string())]).default([]),
  /** An error of the validation layer's fails the case that it comes in. */
  validation: z.boolean().default(false),
  /**
   * A regression must be ten times as certain. Set for nightly runs, which meet every flaky case
   * and have time for reruns.
   */
  isStrict: z.boolean().optional(),
  /** Each case is a process of its own, so it has no neighbours, and its reruns are costly. */
  isolated: z.boolean().optional(),
  /** With these, slices get equal time. Without them, they get equal numbers of cases. */
  durations: durationsSchema.optional(),
});
export type CasePolicy = z.infer<typeof casePolicySchema>;

/** The timeouts that a command must name to wait as long as this policy does. */
export function unusualTimeouts(policy: CasePolicy): {
  hangTimeout?: number;
  compileTimeout?: number;
} {
  const unusual = (key: 'hangTimeoutSeconds' | 'compileTimeoutSeconds'): number | undefined =>
    policy[key] === casePolicySchema.shape[key].parse(undefined) ? undefined : policy[key];
  return {
    hangTimeout: unusual('hangTimeoutSeconds'),
    compileTimeout: unusual('compileTimeoutSeconds'),
  };
}

/** The chance that a whole run calls anything slower that is not. */
export const RUN_ALPHA = 0.01;
