import * as z from 'zod';
import { objectIdSchema } from './job.ts';
import { verdictSchema } from './result.ts';

export const nightSchema = z.object({
  id: z.string(),
  repository: z.string(),
  /** The cron line, or null for a night that a person started. */
  schedule: z.string().nullable(),
  dueAt: z.iso.datetime(),
  /** A `missed` night was overtaken by the next before it could start. A `failed` one can't start. */
  state: z.enum(['due', 'running', 'done', 'cancelled', 'missed', 'failed']),
  /** Why it has not started. */
  reason: z.string().nullable(),
  /** Null, as is the run, until it has started. */
  commit: objectIdSchema.nullable(),
  runId: z.string().nullable(),
  verdict: verdictSchema.nullable(),
  /** Whoever started it chose only some cases, suites or targets. */
  isNarrowed: z.boolean(),
});
export type Night = z.infer<typeof nightSchema>;

export const scheduleSchema = z.object({
  lines: z.array(z.string()),
  timezone: z.string(),
  nextAt: z.iso.datetime().nullable(),
  /** Why the branch's config could not be read. The lines from before then stay in force. */
  problem: z.string().nullable(),
});
export type Schedule = z.infer<typeof scheduleSchema>;

/** GET /api/repositories/:name/nights, latest first. `before` takes the last `dueAt` of a page. */
export const nightsQuerySchema = z.object({
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  before: z.iso.datetime().optional(),
});
export type NightsQuery = z.infer<typeof nightsQuerySchema>;

export const nightsSchema = z.object({
  /** The one that the lab follows. Without one, a night needs an uploaded commit. */
  branch: z.string().nullable(),
  /** Null until it has been read from that branch. */
  schedule: scheduleSchema.nullable(),
  nights: z.array(nightSchema),
});
export type Nights = z.infer<typeof nightsSchema>;

/** The reply to POST /api/repositories/:name/nights. */
export const startedNightSchema = nightSchema.extend({ commit: objectIdSchema, runId: z.string() });
export type StartedNight = z.infer<typeof startedNightSchema>;
