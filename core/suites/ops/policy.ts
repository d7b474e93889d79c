import * as z from 'zod';
import { patternSchema, selectionSchema } from '../../cases/selection.ts';
import { testChangeSchema } from '../../cases/test-change.ts';
import { dispatchSchema } from '../../layer/dispatch.ts';
import { chosenTwinSchema } from '../../layer/twin.ts';
import { durationsSchema } from './durations.ts';

export const skipSchema = selectionSchema.extend({ reason: z.string().min(1) });

const jobSkipSchema = skipSchema.extend({
  /** The lab has added it, to keep a class's machines up. */
  byLab: z.boolean().optional(),
  /** The one tree that takes a machine down in it. */
  blames: z.string().optional(),
});

export const scopeSchema = z.enum(['all', 'affected']);

/** The most times that a job can be asked to run each case. */
export const MAX_REPEATS = 100;

export const repeatsSchema = z.int().min(1).max(MAX_REPEATS);

/** What one job of the ops suite may run, and how it is judged. */
export const opsPolicySchema = z.object({
  selection: selectionSchema.default({}),
  /** Only these of the selection, under whatever name a build has for them. It may lack some. */
  cases: z.array(z.string()).nullable().default(null),
  /** Also those that are listed shortly before one of `cases`. */
  neighbours: z.boolean().default(false),
  /** How often each side runs each case at the least, to find a failure that comes and goes. */
  repeats: repeatsSchema.default(1),
  skips: z.array(jobSkipSchema).default([]),
  /**
   * The ops that run first, as one pattern over op names for each changed shader. Null, or a
   * pattern that matches no op of the build, means that the change may affect any op.
   */
  affected: z.array(patternSchema).nullable().default(null),
  scope: scopeSchema.default('all'),
  /** Time for running cases. Builds don't count. */
  budgetSeconds: z.number().positive().nullable().default(null),
  /** The longest wait for the next result. A cold pipeline has taken 30 s to compile. */
  hangTimeoutSeconds: z.number().positive().default(60),
  /** How much longer that wait may be while the layer sees the driver compile. */
  compileTimeoutSeconds: z.number().positive().default(300),
  /** Another GPU's limits, which the layer imposes on both sides. */
  twin: chosenTwinSchema.nullable().default(null),
  /** What the latest night dispatched on this target and lineage. */
  dispatchedLastNight: z.array(dispatchSchema).default([]),
  /** The program's `-j`. Null leaves it to the host's cores. */
  workers: z.int().positive().nullable().default(null),
  /** The change touches only tests, so a new failing case is exposed and not to blame. */
  testsOnly: z.boolean().default(false),
  /** Absent unless the change touches the test program. */
  testChange: testChangeSchema.optional(),
  allowLostSupport: z.boolean().default(false),
  allowWeakenedTests: z.boolean().default(false),
  /** Cases that base runs even when head passes them, which is how fixes are found. */
  recheckOnBase: z.union([z.literal('all'), z.array(z.string())]).default([]),
  /** An error of the validation layer's fails the case that it comes in. */
  validation: z.boolean().default(false),
  /** Somebody waits: the first new failure is confirmed and told before the other cases run. */
  tellsEarly: z.boolean().optional(),
  /** Both sides are the same code with the same variables. Only the judge sets it. */
  identicalSides: z.boolean().optional(),
  /** Each case is a process of its own, so it has no neighbours, and its reruns are dear. */
  isolated: z.boolean().optional(),
  /** How many tasks the job is cut into. They share its cases and its budget, and need no order. */
  slices: z.int().positive().default(1),
  /** The one to run, from 0. Only a lease names one: null stands for the whole job. */
  slice: z.int().nonnegative().nullable().default(null),
  /** With these the slices get equal time, and without them equally many cases. */
  durations: durationsSchema.optional(),
});
export type OpsPolicy = z.infer<typeof opsPolicySchema>;

/** The timeouts that a command must name to wait as long as this policy does. */
export function unusualTimeouts(policy: OpsPolicy): {
  hangTimeout?: number;
  compileTimeout?: number;
} {
  const unusual = (key: 'hangTimeoutSeconds' | 'compileTimeoutSeconds'): number | undefined =>
    policy[key] === opsPolicySchema.shape[key].parse(undefined) ? undefined : policy[key];
  return {
    hangTimeout: unusual('hangTimeoutSeconds'),
    compileTimeout: unusual('compileTimeoutSeconds'),
  };
}
