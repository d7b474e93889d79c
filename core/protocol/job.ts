import * as z from 'zod';
import { variablesSchema } from '../variables.ts';

/** What a target runs unless it names its suites. */
export const DEFAULT_SUITE = 'ops';

/** A suite finds cases that fail, or cases that got slower. */
export const suiteKindSchema = z.enum(['correctness', 'performance']);
export type SuiteKind = z.infer<typeof suiteKindSchema>;

export const SIDES = ['base', 'head'] as const;
export const sideNameSchema = z.enum(SIDES);
export type SideName = z.infer<typeof sideNameSchema>;

export const objectIdSchema = z.string().regex(/^[0-9a-f]{40}$/, 'must be a full git object id');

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

const cmakeTargetSchema = z.string().regex(/^\w[\w.+-]*$/, 'must be the name of a CMake target');

export const buildRecipeSchema = z.object({
  cmakeArgs: z.array(z.string()),
  /** The CMake target that speaks `test-backend-ops`' command line. It lands in `bin/`. */
  target: cmakeTargetSchema,
  /** The one that speaks `llama-bench`'s, for a job that times models. */
  modelBench: cmakeTargetSchema.optional(),
  /** For the model suite, in place of `target`: those of its tools that both sides' sources have. */
  tools: z.array(cmakeTargetSchema).optional(),
});
export type BuildRecipe = z.infer<typeof buildRecipeSchema>;

export const MAX_ACTIVITY_LENGTH = 256;

export const MAX_FAILING_OPS = 4;

/** What a task is busy with, such as `building base`, 120 of 374. */
export const progressSchema = z.object({
  activity: z.string().max(MAX_ACTIVITY_LENGTH),
  done: z.int().optional(),
  total: z.int().optional(),
  /** An estimate, from the pace so far. */
  secondsLeft: z.int().optional(),
  /** Only where cases are counted: how many have failed on head, whatever base does with them. */
  failed: z.int().optional(),
  /** The first ops among those. */
  failing: z
    .array(z.object({ op: z.string().max(256), cases: z.int() }))
    .max(MAX_FAILING_OPS)
    .optional(),
});
export type Progress = z.infer<typeof progressSchema>;
