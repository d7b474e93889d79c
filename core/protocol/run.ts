import * as z from 'zod';
import { objectIdSchema, progressSchema, sideSchema, suiteKindSchema } from './job.ts';
import { jobResultSchema, verdictSchema } from './result.ts';
import { runShadersSchema } from './shaders.ts';
import { runTrustSchema } from './trust.ts';

/** Such as `ggml` or `ggml-org/llama.cpp`. It is URL-encoded in a path. */
export const repositoryNameSchema = z
  .string()
  .max(200)
  .regex(/^\w[\w.-]*(\/\w[\w.-]*)?$/, 'must be NAME or OWNER/NAME');

/**
 * GET /api/repositories/:name/trees: the latest trees that the lab holds, none for a new name.
 * POST /api/repositories/:name/packs takes a git pack with what it lacks.
 */
export const knownTreesSchema = z.object({ trees: z.array(objectIdSchema) });
export const PACK_TYPE = 'application/x-git-packed-objects';
export const MAX_PACK_BYTES = 2 ** 30;

const MAX_LABEL_LENGTH = 256;

/** It only helps to find a run, so one that is too long is cut, and refuses no run. */
const label = z
  .string()
  .overwrite((text) => text.slice(0, MAX_LABEL_LENGTH))
  .nullable();

/** What people know a run by. Each part is null where it is not known. */
export const aboutSchema = z.object({
  pull: z.int32().positive().nullable(),
  branch: label,
  /** As it was pushed. For a pull request, head's own commit is the merge of it. */
  commit: objectIdSchema.nullable(),
  /** A login on GitHub, or the name in the commit. */
  author: label,
  /** The pull request's title, or the commit's subject. */
  title: label,
});
export type RunLabels = z.infer<typeof aboutSchema>;

export const jobSchema = z.object({
  id: z.string(),
  target: z.string(),
  suite: z.string(),
  kind: suiteKindSchema,
  /** Null when no enrolled device fits the target. */
  class: z.string().nullable(),
  /** The name of the twin that is imposed on the class. The job's lineage then names it too. */
  twin: z.string().optional(),
  required: z.boolean(),
  state: z.enum(['queued', 'running', 'done', 'cancelled']),
  /** What a queued job waits for, or what a running one is busy with. */
  progress: progressSchema.nullable(),
  attempts: z.int(),
  /** Only for a job that runs as several tasks. */
  slices: z.object({ done: z.int(), total: z.int() }).optional(),
  /** Only in a night, where each job has a base of its own. */
  base: sideSchema.optional(),
  result: jobResultSchema.nullable(),
  /** A regression that is confirmed while the job still runs. Nights look for none. */
  earlyResult: jobResultSchema.optional(),
});
export type Job = z.infer<typeof jobSchema>;

/** GET /api/runs/:id, and the reply to POST /api/runs/:id/cancel. */
export const runSchema = z.object({
  id: z.string(),
  repository: z.string(),
  base: sideSchema,
  head: sideSchema,
  ...runTrustSchema.shape,
  trigger: z.enum([
    'api',
    'pull-request',
    'merge-group',
    'push',
    'command',
    'nightly',
    'bisection',
  ]),
  /** Higher goes first. */
  priority: z.int(),
  /** The run that this one repeats. */
  parentId: z.string().nullable(),
  state: z.enum(['awaiting-approval', 'queued', 'running', 'done', 'cancelled', 'skipped']),
  /** Null until the run is done. A cancelled run has one only if it had found a regression. */
  verdict: verdictSchema.nullable(),
  createdAt: z.iso.datetime(),
  finishedAt: z.iso.datetime().nullable(),
  /** What was left out of the whole run, such as targets. */
  notes: z.array(z.string()),
  jobs: z.array(jobSchema),
  /** Absent until a job has compared the two sides' compiled shaders. */
  shaders: runShadersSchema.optional(),
});
export type Run = z.infer<typeof runSchema>;

export function isOver({ state }: Pick<Run, 'state'>): boolean {
  return state === 'done' || state === 'cancelled' || state === 'skipped';
}
