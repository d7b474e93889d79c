import { z } from 'zod';
import { opsPolicySchema } from '../suites/ops/policy.ts';

export const SIDES = ['base', 'head'] as const;
export const sideNameSchema = z.enum(SIDES);
export type SideName = z.infer<typeof sideNameSchema>;

export const objectIdSchema = z.string().regex(/^[0-9a-f]{40}$/, 'must be a full git object id');

export const variablesSchema = z.record(
  z.string().regex(/^[A-Za-z_]\w*$/, 'must be the name of an environment variable'),
  z.string().max(4096),
);
export type Variables = z.infer<typeof variablesSchema>;

export const sideSchema = z.object({
  /** The git tree that is built. */
  tree: objectIdSchema,
  /** The commit that holds the tree, or null for edits that were never committed. */
  commit: objectIdSchema.nullable(),
  /** What the user called it, such as `master` or `working tree`. */
  label: z.string().max(256),
  env: variablesSchema.default({}),
});
export type Side = z.infer<typeof sideSchema>;

export const buildRecipeSchema = z.object({
  cmakeArgs: z.array(z.string()),
  /** The CMake target that speaks `test-backend-ops`' command line. It lands in `bin/`. */
  target: z.string().regex(/^\w[\w.+-]*$/, 'must be the name of a CMake target'),
});
export type BuildRecipe = z.infer<typeof buildRecipeSchema>;

/** All that an agent needs to run a job, and that the orchestrator needs to judge it. */
export const jobSpecSchema = z.object({
  suite: z.literal('ops'),
  policy: opsPolicySchema,
  build: buildRecipeSchema,
  /** Each side's `env` holds the target's variables, then the run's. */
  base: sideSchema,
  head: sideSchema,
});
export type JobSpec = z.infer<typeof jobSpecSchema>;
