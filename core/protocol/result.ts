import * as z from 'zod';
import { outcomeSchema } from '../cases/outcome.ts';
import { FAILURE_KINDS } from '../diagnosis/finding.ts';
import { buildSchema, environmentSchema } from './build-and-environment.ts';
import { findingSchema } from './finding.ts';
import { impactSchema } from './impact.ts';
import { sideNameSchema } from './job.ts';
import { compileSummarySchema } from './pipelines.ts';
import { replaySchema } from './replay.ts';
import { jobShadersSchema } from './shaders.ts';
import { timingSchema, timingSummarySchema } from './timing.ts';

export const verdictSchema = z.enum(['pass', 'regression', 'unjudged']);
export type Verdict = z.infer<typeof verdictSchema>;

/** What the two sides' outcomes mean, in the order that reports show them. */
export const CHANGES = [
  'regressed',
  'lost-support',
  'weakened',
  'unconfirmed',
  'exposed',
  'loosened',
  'flaky',
  'pre-existing',
  'fixed',
  'gained-support',
  'added',
  'removed',
] as const;
export const changeSchema = z.enum(CHANGES);
export type Change = z.infer<typeof changeSchema>;

/** How one side fared: its gravest outcome, and how many of its runs went wrong. */
export const recordSchema = z.object({ outcome: outcomeSchema, failures: z.int(), runs: z.int() });
export type SideRecord = z.infer<typeof recordSchema>;

export const caseChangeSchema = z.object({
  /** Head's name for the case, or base's for one that was removed. */
  name: z.string(),
  change: changeSchema,
  kind: z.enum(FAILURE_KINDS).optional(),
  /** Null on the side that has no such case. */
  base: recordSchema.nullable(),
  head: recordSchema.nullable(),
  /** What a new case does on base's backend. Absent where that was not tried. */
  withoutChange: outcomeSchema.optional(),
});
export type CaseChange = z.infer<typeof caseChangeSchema>;

/** Cases that went the same way, or a failure of the program that no one case is to blame for. */
export const explanationSchema = z.object({
  /** Null when there is no base to compare with. */
  change: changeSchema.nullable(),
  /** Such as "MUL_MAT: all 96 cases with n ≥ 9; no others". */
  title: z.string(),
  cases: z.array(z.string()),
  /** It shows only after other cases have run in the same process. */
  needsNeighbours: z.boolean().optional(),
  base: recordSchema.nullable(),
  head: recordSchema.nullable(),
  finding: findingSchema.nullable(),
  /** The settings under which the failure goes away, or null when none was tried. */
  cures: z.array(z.string()).nullable(),
  /** The settings that the case can't run with, and which so are not ruled out. */
  untried: z.array(z.string()).optional(),
  /** A shell command that shows the failure. It needs vklab only for a twin or injected faults. */
  command: z.string().nullable(),
  /** Absent unless the harness saw one of these cases fail. */
  replay: replaySchema.optional(),
  /** A C program that shows the failure of a graph, and needs only ggml. */
  reproducer: z.string().optional(),
});
export type Explanation = z.infer<typeof explanationSchema>;

/** An explanation in which all that is not given is empty. */
export function explanationOf({
  change,
  title,
  ...details
}: Pick<Explanation, 'change' | 'title'> & Partial<Explanation>): Explanation {
  const empty = { cases: [], base: null, head: null, finding: null, cures: null, command: null };
  return { change, title, ...empty, ...details };
}

/** Marks a result that was obtained under another GPU's limits. It is never that GPU's own. */
export const twinLabelSchema = z.object({
  name: z.string().max(256),
  /** A phrase for each value that stayed the device's own, such as one that the twin has more of. */
  notImitated: z.array(z.string().max(512)).max(2000),
  /** It was only traced, so it also had the limits that are above the device's. */
  noCompiler: z.boolean().optional(),
});

export const jobResultSchema = z.object({
  verdict: verdictSchema,
  /** Why, in one sentence. */
  reason: z.string(),
  /** The suite can't run here, whatever the change. It is unjudged, and leaves that to the others. */
  isInapplicable: z.boolean().optional(),
  device: z
    .object({ name: z.string(), software: z.boolean(), compileOnly: z.boolean().optional() })
    .nullable(),
  /** The twin that was imposed on the device. Show it wherever the device is named. */
  twin: twinLabelSchema.optional(),
  /** Head's outcomes over the selected cases. */
  counts: z.record(outcomeSchema, z.int()),
  changes: z.array(caseChangeSchema),
  explanations: z.array(explanationSchema),
  timings: z.array(timingSchema).default([]),
  /** Null when nothing was timed. */
  timingSummary: timingSummarySchema.nullable().default(null),
  /** Absent where the Vulkan layer recorded nothing, as in a timing job. */
  shaders: jobShadersSchema.optional(),
  /** Why the plain program ran cases that the harness was to run, as a clause. */
  withoutHarness: z.string().optional(),
  /** Absent where either side was not traced. */
  impact: impactSchema.optional(),
  /** What the driver's compiler made of the change, where it was asked. */
  compilation: compileSummarySchema.optional(),
  leftOut: z.array(z.object({ cases: z.int(), reason: z.string() })),
  notes: z.array(z.string()),
  builds: z.partialRecord(sideNameSchema, buildSchema),
  environments: z.partialRecord(sideNameSchema, environmentSchema),
});
export type JobResult = z.infer<typeof jobResultSchema>;

export function noOutcomes(): JobResult['counts'] {
  return { passed: 0, failed: 0, unsupported: 0, crashed: 0, hung: 0, 'not-run': 0 };
}

/** The result of a job that never got as far as evidence. */
export function unjudged(reason: string): JobResult {
  return {
    verdict: 'unjudged',
    reason,
    device: null,
    counts: noOutcomes(),
    changes: [],
    explanations: [],
    timings: [],
    timingSummary: null,
    leftOut: [],
    notes: [],
    builds: {},
    environments: {},
  };
}
