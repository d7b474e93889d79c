import * as z from 'zod';
import { outcomeSchema } from '../cases/outcome.ts';
import { caseStateSchema } from './case-states.ts';
import { suiteKindSchema } from './job.ts';
import { verdictSchema } from './result.ts';

// Every route here is a GET below /api/repositories/:name/history. In a reply with `nights`, each
// list that is said to be "by night" has one entry for each of them, null where there is nothing.

/** The query of every route: how many of the latest nights to cover. */
export const windowSchema = z.object({
  nights: z.coerce.number().int().min(1).max(366).default(60),
});

/** A night's run. It may have been pruned since; its history never is. */
export const historyNightSchema = z.object({
  runId: z.string(),
  commit: z.string().nullable(),
  at: z.iso.datetime(),
});
export type HistoryNight = z.infer<typeof historyNightSchema>;

/** One night of one track and suite. */
export const pointSchema = historyNightSchema.extend({ jobId: z.string(), class: z.string() });
export type HistoryPoint = z.infer<typeof pointSchema>;

/** What history is kept by, within a repository. A variant is a target of its own. */
export const trackSchema = z.object({ target: z.string(), lineage: z.string() });
export type Track = z.infer<typeof trackSchema>;

/** Oldest first. It is empty in a lab that has had no night. */
const nights = z.array(historyNightSchema);

export const nightHealthSchema = z.object({
  jobId: z.string(),
  /** Against the night before, so a failure that stays is a `pass` with `failing` above 0. */
  verdict: verdictSchema,
  /** Head compiled. Null if the job never got that far. */
  built: z.boolean().nullable(),
  /** A selection, a budget or a skip of the lab's own left cases out. */
  isPartial: z.boolean(),
  /** Cases that passed, or for `timing` that were timed. */
  passed: z.int(),
  /** With those that were known to fail and did not run, and failures of no one case. */
  failing: z.int(),
  flaky: z.int(),
  /** Cases that newly fail or lost support, or for `timing` that seem newly slower. */
  worse: z.int(),
});
export type NightHealth = z.infer<typeof nightHealthSchema>;

/** /health */
export const healthSchema = z.object({
  nights,
  tracks: z.array(
    trackSchema.extend({
      suite: z.string(),
      kind: suiteKindSchema,
      title: z.string(),
      /** The latest night that it took part in, with its verdict's reason. */
      latest: pointSchema.extend({ reason: z.string() }),
      /** By night. */
      health: z.array(nightHealthSchema.nullable()),
    }),
  ),
});
export type Health = z.infer<typeof healthSchema>;

/** A change of level in a series. It is a proposal: only a tracked regression is confirmed. */
export const stepSchema = z.object({
  /** `creep` built up too slowly for any night to show it. */
  kind: z.enum(['step', 'creep']),
  /** The new level over the old: above 1 is slower, or larger. */
  ratio: z.number(),
  /** The last night at the old level. Null where that level is the reference's own. */
  before: pointSchema.nullable(),
  /** The first night at the new one. */
  after: pointSchema,
});
export type SeriesStep = z.infer<typeof stepSchema>;

export const seriesSchema = z.object({
  /** By night. */
  values: z.array(z.number().nullable()),
  steps: z.array(stepSchema),
});
export type Series = z.infer<typeof seriesSchema>;

/** The first night with another driver (or OS), reference build or method of timing. */
export const markSchema = z.object({
  runId: z.string(),
  kind: z.enum(['driver', 'reference', 'method']),
  /** Two classes, commits or methods. */
  from: z.string(),
  to: z.string(),
});
export type HistoryMark = z.infer<typeof markSchema>;

export const caseQuerySchema = windowSchema.extend({ name: z.string().min(1).max(4096) });

export const caseSearchSchema = z.object({ q: z.string().max(4096).default('') });

/** /cases?q=TERMS: the first 200 of the `total` names that nights have seen and that fit all terms. */
export const caseNamesSchema = z.object({ names: z.array(z.string()), total: z.int() });
export type CaseNames = z.infer<typeof caseNamesSchema>;

/** /case?name=OP(params). A perf case or a model's row has only `timing`. 404 for an unknown name. */
export const caseHistorySchema = z.object({
  name: z.string(),
  nights,
  tracks: z.array(
    trackSchema.extend({
      marks: z.array(markSchema),
      outcomes: z
        .object({
          /** As it last stood. */
          state: caseStateSchema,
          /** By night. */
          states: z.array(caseStateSchema.nullable()),
          /** Where its present failure or loss of support began, however long ago. */
          firstBad: pointSchema.nullable(),
          /** Null too when it has never been seen to pass. */
          lastGood: pointSchema.nullable(),
          /** The share of these nights on which it flaked, of those on which it computed. */
          flakeRate: z.number().nullable(),
        })
        .nullable(),
      timing: z
        .object({
          /** Head's time over the reference build's. */
          ratio: seriesSchema,
          /** The reference's own time in microseconds, which tells of the device's health. */
          reference: seriesSchema,
        })
        .nullable(),
    }),
  ),
});
export type CaseHistory = z.infer<typeof caseHistorySchema>;

export const MEASURES = ['libraryBytes', 'buildSeconds', 'suiteSeconds'] as const;
export type Measure = (typeof MEASURES)[number];

/** /measures, of each track's `ops` jobs. */
export const measuresSchema = z.object({
  nights,
  tracks: z.array(
    trackSchema.extend({
      marks: z.array(markSchema),
      series: z.record(z.enum(MEASURES), seriesSchema),
    }),
  ),
});
export type Measures = z.infer<typeof measuresSchema>;

/** /flaky: the 100 cases and tracks that flaked on the most nights. */
export const flakyCasesSchema = z.object({
  /** Others flaked too, on as many nights or fewer. */
  hasMore: z.boolean(),
  cases: z.array(
    trackSchema.extend({
      name: z.string(),
      /** It flaked on `flakes` of the `nights` on which it ran. */
      flakes: z.int(),
      nights: z.int(),
      /** The gravest that it showed. */
      outcome: outcomeSchema,
      latest: pointSchema,
    }),
  ),
});
export type FlakyCases = z.infer<typeof flakyCasesSchema>;

/** Numbers of cases. A flaky one counts as passed. */
export const supportCellSchema = z.object({
  passed: z.int(),
  failing: z.int(),
  unsupported: z.int(),
});
export type SupportCell = z.infer<typeof supportCellSchema>;

export const supportQuerySchema = windowSchema.extend({
  op: z.string().max(256).optional(),
  /** The most changes to give. */
  changes: z.coerce.number().int().min(0).max(20_000).default(200),
});
export type SupportQuery = z.infer<typeof supportQuerySchema>;

/** /support has a row for each op, and /support?op=MUL_MAT one for each of that op's types. */
export const supportSchema = z.object({
  /** Empty until a night has run the `ops` suite. */
  tracks: z.array(trackSchema.extend({ latest: pointSchema })),
  rows: z.array(
    z.object({
      /** An op, or types such as `q4_0 f32`, which are empty for cases that name none. */
      name: z.string(),
      /** One for each of `tracks`. */
      cells: z.array(supportCellSchema.nullable()),
    }),
  ),
  /** How many there are within the nights asked for, of which `changes` has the latest. */
  changeCount: z.int(),
  /** Newest first. */
  changes: z.array(
    trackSchema.extend({
      point: pointSchema,
      op: z.string(),
      types: z.string(),
      gained: z.int(),
      lost: z.int(),
    }),
  ),
});
export type Support = z.infer<typeof supportSchema>;
