import * as z from 'zod';
import { differenceSchema } from '../../protocol/blame.ts';
import { measuredSymptomSchema } from '../bisection/trial.ts';

/** What a bisection looks for, and what was known when it began. */
export const bisectGoalSchema = z.object({
  complaints: z.array(measuredSymptomSchema).default([]),
  /** Some of them show only among other cases. */
  neighbours: z.boolean().default(false),
  /** How the environment has changed since the night on which they were last seen good. */
  differences: z.array(differenceSchema).default([]),
  /** That night's commit, if the branch has lost it. The good one is then the last that both share. */
  dropped: z.string().nullable().default(null),
  /** The cases that the night confirmed slower than its reference, if that is not the good commit. */
  behindReference: z.array(z.string()).default([]),
});
export type BisectGoal = z.infer<typeof bisectGoalSchema>;
