import * as z from 'zod';
import { casePolicySchema } from '../engine/policy.ts';
import { buildRecipeSchema, objectIdSchema } from '../protocol/job.ts';
import { variablesSchema } from '../variables.ts';

/** An ability of the agent: its owner lets it build while it has no task. */
export const BUILDS_WHEN_IDLE = 'idle-builds';

/** Another: its owner also lets it run what it has built, to fill the drivers' shader caches. */
export const WARMS_WHEN_IDLE = 'idle-warm-ups';

export const warmUpSchema = z.object({
  /** It names the driver's version, and a new one starts with an empty cache. */
  class: z.string(),
  /** Those of that class that are neither drained nor in doubt. */
  deviceIds: z.array(z.string()),
  env: variablesSchema,
  policy: casePolicySchema,
});
export type WarmUp = z.infer<typeof warmUpSchema>;

/** A trusted tree that the agent's next task is likely to need. */
export const idleBuildSchema = z.object({
  /** The job whose source has that tree. */
  jobId: z.string(),
  repository: z.string(),
  recipe: buildRecipeSchema,
  tree: objectIdSchema,
  warmUp: warmUpSchema.optional(),
});
export type IdleBuild = z.infer<typeof idleBuildSchema>;
