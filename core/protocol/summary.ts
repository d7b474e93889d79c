import * as z from 'zod';
import { outcomeSchema } from '../cases/outcome.ts';
import { progressSchema, sideSchema } from './job.ts';
import { changeSchema, explanationSchema, jobResultSchema } from './result.ts';
import { jobSchema } from './run.ts';
import { runHeadingSchema } from './run-list.ts';
import { timingSchema } from './timing.ts';

/** What a digest keeps of a result's explanations, and of the cases of each. */
export const EXPLANATIONS_KEPT = 30;
export const CASES_KEPT = 10;

/** One cell of a run's matrix of ops by targets. A count of zero is left out. */
export const opTallySchema = z.object({
  op: z.string(),
  outcomes: z.partialRecord(outcomeSchema, z.int()),
  changes: z.partialRecord(changeSchema, z.int()),
});
export type OpTally = z.infer<typeof opTallySchema>;

/** A result that stays small however many cases fail or are timed. */
export const digestSchema = jobResultSchema
  .omit({ changes: true, timings: true, environments: true })
  .extend({
    explanations: z.array(explanationSchema.extend({ caseCount: z.int() })),
    explanationCount: z.int(),
    changeCounts: z.partialRecord(changeSchema, z.int()),
    timingCounts: z.partialRecord(timingSchema.shape.result, z.int()),
    ops: z.array(opTallySchema),
  });
export type ResultDigest = z.infer<typeof digestSchema>;

/** One lease of a job, or of a slice of it. Each has a log of its own. */
export const attemptSchema = z.object({
  id: z.string(),
  /** Counts from 0, and is 0 in a job that is not sliced. */
  slice: z.int(),
  agent: z.string(),
  /** It waited from `queuedAt`, built from `startedAt`, and tested from `builtAt`. */
  queuedAt: z.iso.datetime(),
  startedAt: z.iso.datetime(),
  builtAt: z.iso.datetime().nullable(),
  endedAt: z.iso.datetime().nullable(),
  /** Null while it runs. */
  ending: z.enum(['completed', 'built', 'handed-back', 'fault', 'lost', 'withdrawn']).nullable(),
  reason: z.string().nullable(),
  progress: progressSchema.nullable(),
  logBytes: z.int(),
});
export type Attempt = z.infer<typeof attemptSchema>;

export const jobSummarySchema = jobSchema.omit({ result: true, earlyResult: true }).extend({
  lineage: z.string().nullable(),
  /** Null until the job is done, unless a regression is confirmed while it runs. */
  digest: digestSchema.nullable(),
  /** Its attempts, oldest first. With none, it has waited since its run was made. */
  timeline: z.array(attemptSchema),
});
export type JobSummary = z.infer<typeof jobSummarySchema>;

/**
 * GET /api/runs/:id/summary. A run is acted on by POST /api/runs/:id/cancel, and by
 * POST /api/runs/:id/rerun and /approve. An action that does not fit the run's state is a 409.
 */
export const runSummarySchema = runHeadingSchema.extend({
  jobs: z.array(jobSummarySchema),
  /** The runs that repeat this one, oldest first. */
  childIds: z.array(z.string()),
  /** The bisection that this run is a step of. */
  bisectionId: z.string().nullable(),
  /** The actions that fit its state. Whether the caller may take them is in their rights. */
  actions: z.array(z.enum(['rerun', 'cancel', 'approve'])),
});
export type RunSummary = z.infer<typeof runSummarySchema>;

/** POST /api/runs/:id/approve names the `commit` that the person saw. */
export const approvalSchema = z.object({ commit: sideSchema.shape.tree });

/**
 * The reply to a re-run or an approval. Null means that GitHub must be asked first: the new run
 * then turns up among this one's `childIds`, with a hint.
 */
export const successorSchema = z.object({ runId: z.string().nullable() });
export type Successor = z.infer<typeof successorSchema>;

/** GET /api/jobs/:id/summary */
export const jobPageSchema = jobSummarySchema.extend({
  run: runHeadingSchema,
  base: sideSchema,
  head: sideSchema,
  environments: jobResultSchema.shape.environments,
  /** The vklab command that repeats the job on another machine. */
  command: z.string(),
  /** Whether that command takes this job as it is now. */
  isRepeatable: z.boolean(),
});
export type JobPage = z.infer<typeof jobPageSchema>;

/** GET /api/jobs/:id/timings: all of them, which are none until a timing job is done. */
export const jobTimingsSchema = z.object({ timings: z.array(timingSchema) });
export type JobTimings = z.infer<typeof jobTimingsSchema>;
