import * as z from 'zod';
import { nextPageSchema, pageQuerySchema } from './http.ts';
import { verdictSchema } from './result.ts';
import { aboutSchema, repositoryNameSchema, runSchema } from './run.ts';

const text = z.string().trim().max(256).optional();

/** GET /api/runs. A run must fit all that is given. Letter case does not matter. */
export const runQuerySchema = pageQuerySchema.extend({
  repository: repositoryNameSchema.optional(),
  /**
   * What one search box takes. Each word must be a `#123`, the start of a commit, part of the branch
   * or title, or a whole word of the author's name.
   */
  q: text,
  /** The start or the end of a run's id, or the whole id of one of its jobs. */
  id: text,
  pull: z.coerce.number().pipe(z.int32().positive()).optional(),
  branch: text,
  /** Its first digits are enough. */
  commit: text,
  author: text,
  verdict: verdictSchema.optional(),
  state: runSchema.shape.state.optional(),
  trigger: runSchema.shape.trigger.optional(),
});
export type RunQuery = z.infer<typeof runQuerySchema>;

/** A run without its jobs. */
export const runHeadingSchema = runSchema.omit({ jobs: true }).extend(aboutSchema.shape);
export type RunHeading = z.infer<typeof runHeadingSchema>;

export const runItemSchema = runHeadingSchema.extend({
  /** How many of its jobs have each verdict, or none yet. */
  tally: z.record(z.enum([...verdictSchema.options, 'open']), z.int()),
});
export type RunItem = z.infer<typeof runItemSchema>;

export const runListSchema = z.object({ runs: z.array(runItemSchema), next: nextPageSchema });
export type RunList = z.infer<typeof runListSchema>;
