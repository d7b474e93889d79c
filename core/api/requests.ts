import * as z from 'zod';
import { DEFAULT_SUITE, objectIdSchema, sideSchema } from '../protocol/job.ts';
import { aboutSchema, jobSchema, repositoryNameSchema } from '../protocol/run.ts';
import { runTrustSchema } from '../protocol/trust.ts';
import { runOptionsSchema } from '../suites/run-options.ts';
import { jobSpecSchema, suiteNameSchema } from '../suites/schemas.ts';
import { variablesSchema } from '../variables.ts';

/** POST /api/runs, answered with the run. */
export const runRequestSchema = z.object({
  repository: repositoryNameSchema,
  base: sideSchema,
  head: sideSchema,
  ...runTrustSchema.shape,
  options: runOptionsSchema.prefault({}),
  about: aboutSchema.partial().optional(),
});
export type RunRequest = z.infer<typeof runRequestSchema>;

/** GET /api/jobs/:id. Its log is at /api/jobs/:id/log, and a pack of its trees at /api/jobs/:id/source. */
export const jobDetailSchema = jobSchema.extend({
  runId: z.string(),
  repository: z.string(),
  ...runTrustSchema.shape,
  spec: jobSpecSchema,
});
export type JobDetail = z.infer<typeof jobDetailSchema>;

/** POST /api/repositories/:name/nights starts a night now. */
export const nightRequestSchema = z.object({
  /** An uploaded commit. Without it, the tip of the branch that the lab follows. */
  commit: objectIdSchema.nullable().default(null),
  /** An ancestor of that, in place of each target's last judged night. */
  base: objectIdSchema.nullable().default(null),
  /** They win over the config's `nightly:`. */
  options: runOptionsSchema.prefault({}),
});
export type NightRequest = z.infer<typeof nightRequestSchema>;

/** POST /api/repositories/:name/bisections, answered with the bisection. The lab must hold both commits. */
export const bisectionRequestSchema = z.object({
  good: objectIdSchema,
  bad: objectIdSchema,
  suite: suiteNameSchema.default(DEFAULT_SUITE),
  env: variablesSchema.default({}),
  options: runOptionsSchema.omit({ suites: true }).prefault({}),
});
export type BisectionRequest = z.infer<typeof bisectionRequestSchema>;
