import * as z from 'zod';
import { bisectionSchema } from './bisection.ts';
import { blameSchema, commitSchema, regressionKindSchema, symptomSchema } from './blame.ts';
import { findingSchema } from './finding.ts';
import { nextPageSchema, pageQuerySchema } from './http.ts';
import { repositoryNameSchema } from './run.ts';

const REGRESSION_STATES = ['open', 'acknowledged', 'fixed'] as const;

/** A target and lineage on which a regression showed. */
export const placeSchema = z.object({
  target: z.string(),
  lineage: z.string(),
  cases: z.int(),
  /** The night that first showed it here. */
  runId: z.string(),
  jobId: z.string(),
  /** When the last of its cases was seen good again here. */
  fixedAt: z.iso.datetime().nullable(),
});
export type RegressionPlace = z.infer<typeof placeSchema>;

const noteSchema = z.object({ note: z.string(), by: z.string(), at: z.iso.datetime() });

/** One cause, however many cases, targets and nights show it. */
export const regressionSchema = z.object({
  id: z.string(),
  repository: z.string(),
  /** The gravest of its symptoms'. */
  kind: regressionKindSchema,
  /** Such as "6 cases of `SCALE` fail". Like the counts, it leaves out what is fixed until all is. */
  title: z.string(),
  state: z.enum(REGRESSION_STATES),
  acknowledgement: noteSchema.nullable(),
  /** A note from before the record proved to have several causes. It acknowledges none of them. */
  earlierNote: noteSchema.optional(),
  blame: blameSchema,
  /** The ops that the culprit broke, and that `scope: affected` would not have run for it. */
  outsideScope: z.array(z.string()).optional(),
  /** How many different cases show it. */
  cases: z.int(),
  places: z.array(placeSchema),
  openedAt: z.iso.datetime(),
  /** Moves whenever anything above does. */
  updatedAt: z.iso.datetime(),
  fixedAt: z.iso.datetime().nullable(),
});
export type Regression = z.infer<typeof regressionSchema>;

/** What changed on the way to a night that saw some of a regression's cases good again. */
export const fixSchema = z.object({
  /** Null where no night saw that: the targets have left the config, or their devices the lab. */
  runId: z.string().nullable(),
  at: z.iso.datetime(),
  targets: z.array(z.string()),
  /** The latest few of the `commitCount` since the night before, newest first. */
  commits: z.array(commitSchema),
  /** Null if that is not known. */
  commitCount: z.int().nullable(),
  /** The device had another driver or OS than on the night before. */
  hasNewDriver: z.boolean(),
});
export type RegressionFix = z.infer<typeof fixSchema>;

/**
 * GET /api/regressions/:id, and the reply to POST /api/regressions/:id/acknowledge and /bisect.
 * The id of a record that was merged leads to the one that it became part of.
 */
export const regressionDetailSchema = regressionSchema.extend({
  symptoms: z.array(
    symptomSchema.extend({
      /** The targets that have not been seen good again. */
      targets: z.array(z.string()),
      /** The worst time over the good commit's, for a slowdown. */
      ratio: z.number().nullable(),
    }),
  ),
  /** The diagnosis of the night that first showed it, and a command that shows it without vklab. */
  finding: findingSchema.nullable(),
  command: z.string().nullable(),
  /** Oldest first, with only the steps and causes that concern this record's cases. */
  bisections: z.array(bisectionSchema),
  /** Oldest first. */
  fixes: z.array(fixSchema),
});
export type RegressionDetail = z.infer<typeof regressionDetailSchema>;

/** GET /api/regressions. */
export const regressionQuerySchema = pageQuerySchema.extend({
  repository: repositoryNameSchema.optional(),
  /** `unfixed` is open or acknowledged. */
  state: z.enum([...REGRESSION_STATES, 'unfixed']).optional(),
  target: z.string().max(256).optional(),
  /** Only those that this case shows. */
  case: z.string().max(4096).optional(),
});
export type RegressionQuery = z.infer<typeof regressionQuerySchema>;

export const regressionListSchema = z.object({
  regressions: z.array(regressionSchema),
  next: nextPageSchema,
});
export type RegressionList = z.infer<typeof regressionListSchema>;

/** POST /api/regressions/:id/acknowledge. A second note replaces the first. */
export const acknowledgementSchema = z.object({
  note: z.string().trim().min(1, 'must say something').max(2000),
});

/** GET /api/runs/:id/regressions: the records that a night opened, added to or saw fixed. */
export const nightFindingsSchema = z.object({
  regressions: z.array(regressionSchema),
  /** Its bisections that still run. */
  bisections: z.array(bisectionSchema),
  /** The night is over, and all that it showed has been followed up. */
  settled: z.boolean(),
});
export type NightFindings = z.infer<typeof nightFindingsSchema>;
