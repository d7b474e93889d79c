import * as z from 'zod';
import { blameSchema, commitSchema, symptomSchema } from './blame.ts';
import { progressSchema } from './job.ts';

export const stepSchema = z.object({
  /** Its place in the bisection, from 0. */
  number: z.int(),
  /** Null once retention has removed the run. */
  runId: z.string().nullable(),
  /**
   * `check` sets the bad commit against the good one, `search` a commit between them, and `confirm`
   * a suspect against its parent.
   */
  purpose: z.enum(['check', 'search', 'confirm']),
  base: commitSchema,
  head: commitSchema,
  /** What head was seen to be. `mixed` is bad in some cases and good in others. */
  outcome: z.enum(['running', 'good', 'bad', 'mixed', 'does-not-build', 'unclear']),
  /** How many of its two sides had to be built. */
  builds: z.int(),
  progress: progressSchema.nullable(),
});
export type BisectionStep = z.infer<typeof stepSchema>;

/** Symptoms that the search came to one answer for. */
export const causeSchema = z.object({
  title: z.string(),
  symptoms: z.array(symptomSchema),
  blame: blameSchema,
});
export type Cause = z.infer<typeof causeSchema>;

/** GET /api/bisections/:id, and the reply to POST /api/bisections/:id/cancel. */
export const bisectionSchema = z.object({
  id: z.string(),
  repository: z.string(),
  state: z.enum(['running', 'done', 'cancelled']),
  suite: z.string(),
  /** Null until the first step of a bisection by hand has shown where it goes wrong. */
  target: z.string().nullable(),
  class: z.string().nullable(),
  good: commitSchema,
  bad: commitSchema,
  /** How many follow `good`, up to and including `bad`. */
  commits: z.int(),
  /** Who asked for it. Null when a night did. */
  startedBy: z.string().nullable(),
  /** The night that called for it, unless retention has removed that. */
  nightRunId: z.string().nullable(),
  /** The tracked regressions whose cause it looks for. */
  regressions: z.array(z.object({ id: z.string(), title: z.string() })),
  steps: z.array(stepSchema),
  /** Empty until it ends. */
  causes: z.array(causeSchema),
  createdAt: z.iso.datetime(),
  finishedAt: z.iso.datetime().nullable(),
});
export type Bisection = z.infer<typeof bisectionSchema>;
