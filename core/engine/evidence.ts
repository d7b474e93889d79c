import * as z from 'zod';
import { MAX_CASES, packedSchema } from '../cases/packing.ts';
import { LAYER_EVIDENCE } from '../layer/evidence.ts';
import { findingSchema } from '../protocol/finding.ts';
import { impactSchema } from '../protocol/impact.ts';
import { sideNameSchema } from '../protocol/job.ts';
import { replaySchema } from '../protocol/replay.ts';
import { variablesSchema } from '../variables.ts';
import { durationsSchema } from './durations.ts';

const side = sideNameSchema;

/** The program of one side, and the device that it found. */
export const programSchema = z.object({
  type: z.literal('program'),
  side,
  os: z.string(),
  file: z.string(),
  /** The variables that a person must set to see the same. */
  env: variablesSchema,
  /** The device's name for `-b`, such as `Vulkan0`. */
  backend: z.string().nullable(),
  device: z.string(),
  /** From ggml's banner, such as `matrix cores`. */
  traits: z.record(z.string(), z.string()),
  /** The listing came from `support`, which leaves out whole-graph cases. */
  partialListing: z.boolean(),
  /** What `--twin` must be given, where one was imposed. */
  twin: z.string().optional(),
  /** In seconds, where they were not the usual ones. */
  hangTimeout: z.number().optional(),
  compileTimeout: z.number().optional(),
  /** The validation layer's errors from before any case, where such errors count. */
  violations: z.array(z.string()).optional(),
});
export type ProgramEvidence = z.infer<typeof programSchema>;

/** Cases in the program's order, with its repeats. A later listing adds to an earlier one. */
export const listingSchema = z.object({
  type: z.literal('listing'),
  side,
  cases: z.array(z.string()).max(MAX_CASES),
});

const requestSchema = z.object({
  cases: packedSchema,
  workers: z.int().positive(),
  open: z.boolean(),
});

/** A process that is about to start. Batches are numbered from 0, over both sides. */
const batchSchema = requestSchema.extend({ type: z.literal('batch'), side });

const failureSchema = z.object({
  outcome: z.enum(['failed', 'crashed', 'hung']),
  finding: findingSchema,
});
export type CaseFailure = z.infer<typeof failureSchema>;

/** Whether a case ran `apart`, or again in the batch where it first failed. */
const settingSchema = z.enum(['apart', 'in-batch']);
export type TrialSetting = z.infer<typeof settingSchema>;

/** One run of each of these cases. */
const trialsSchema = z.object({
  type: z.literal('trials'),
  side,
  batch: z.int().nonnegative(),
  setting: settingSchema,
  passed: packedSchema,
  unsupported: packedSchema,
  failures: z.array(failureSchema.extend({ cases: packedSchema })),
});
export type TrialsEvidence = z.infer<typeof trialsSchema>;

/**
 * When a program died that no single case is to blame for: at its `start`, in a `crowd` of cases,
 * or at its `exit`.
 */
const stageSchema = z.enum(['start', 'crowd', 'exit']);
export type IncidentStage = z.infer<typeof stageSchema>;

/** One such death. With a null `failure`, a rerun in which the program did not die. */
const incidentSchema = z.object({
  type: z.literal('incident'),
  side,
  stage: stageSchema,
  /** The few cases that may show it again. Null when listing the cases is enough. */
  request: requestSchema.nullable(),
  /** The batch that it first happened in, which `in-batch` repeats whole. */
  batch: z.int().nonnegative().nullable(),
  setting: settingSchema,
  failure: failureSchema.nullable(),
});
export type IncidentEvidence = z.infer<typeof incidentSchema>;

/** Which of ggml's switches make one of head's failures go away. */
const curesSchema = z.object({
  type: z.literal('cures'),
  case: z.int().nonnegative(),
  cures: z.array(z.string()),
  /** Those that the case can't run with. */
  untried: z.array(z.string()).optional(),
});
export type CuresEvidence = z.infer<typeof curesSchema>;

/** Cases given up on, because so many like them crashed or hung. */
const abandonedSchema = z.object({ type: z.literal('abandoned'), side, cases: packedSchema });

/** Without traces: head's cases whose shaders or support differ. It is looked for only under a budget. */
const affectedSchema = z.object({ type: z.literal('affected'), cases: packedSchema });

/** How head's traces differ from base's. The traces themselves stay with the agent. */
const tracesSchema = z.object({
  type: z.literal('traces'),
  /** Head's cases that base has too, and for which it asks something else of the GPU. */
  changed: packedSchema,
  /** The others, less a sample. It is empty where the change can matter in other ways. */
  unaffected: packedSchema,
  /** Those that are new or changed, with the cases that dispatch each. */
  pipelines: z.array(z.object({ name: z.string().max(200), cases: packedSchema })).max(10_000),
  dropped: impactSchema.shape.pipelines.shape.dropped,
});
export type TracesEvidence = z.infer<typeof tracesSchema>;

/** Why the plain program does the work that the harness would have done. */
export const noHarnessSchema = z.object({ type: z.literal('no-harness'), problem: z.string() });

/** One of head's cases failed under the harness. That is a lead, and no outcome. */
const harnessFailureSchema = replaySchema
  .pick({ seed: true, wrong: true })
  .extend({ type: z.literal('harness-failure'), case: z.int().nonnegative() });

/** Head's cases that the plain program fails each time, and that pass under the harness. */
const harnessMissesSchema = z.object({ type: z.literal('harness-misses'), cases: packedSchema });

/** Whether the cases that pass of each of head's ops gave the GPU a shader to run, on this side. */
const gpuWorkSchema = z.object({
  type: z.literal('gpu-work'),
  side,
  ops: z.array(z.string()),
  dispatched: z.boolean(),
});

/** Head's cases for which base gives the GPU work and head does not, while others of their op do. */
const idleTypeSchema = z.object({ type: z.literal('idle-type'), cases: packedSchema });

/**
 * The evidence so far confirms a regression, so the lab can show it early. No verdict depends on
 * it.
 */
const firstRedSchema = z.object({ type: z.literal('first-red') });

/** The last record of a suite. */
export const endSchema = z.object({
  type: z.literal('end'),
  side,
  reason: z.enum([
    'finished',
    'budget',
    'no-match',
    'nonsense',
    'no-start',
    'no-device',
    'wrong-device',
    'dead-device',
    'stalled',
    'unreadable',
    'stopped',
  ]),
  /**
   * What the program last printed, the entries of `-o` that match nothing, stalled cases, or what
   * is wrong with unreadable output and then its lines.
   */
  lines: z.array(z.string()),
  /** What the user could try, where no case matches. */
  advice: z.string().optional(),
  /** How long head's cases took. */
  durations: durationsSchema.optional(),
});
export type EndEvidence = z.infer<typeof endSchema>;

/** Closes the evidence of a suite of any kind that was stopped from outside, as by Ctrl-C. */
export function withEnd<Item extends { type: string }>(evidence: Item[]): (Item | EndEvidence)[] {
  if (evidence.some(({ type }) => type === 'end')) return evidence;
  return [...evidence, { type: 'end', side: 'head', reason: 'stopped', lines: [] }];
}

export const CASE_EVIDENCE = [
  programSchema,
  listingSchema,
  batchSchema,
  trialsSchema,
  incidentSchema,
  curesSchema,
  abandonedSchema,
  affectedSchema,
  tracesSchema,
  noHarnessSchema,
  harnessFailureSchema,
  harnessMissesSchema,
  gpuWorkSchema,
  idleTypeSchema,
  firstRedSchema,
  endSchema,
  ...LAYER_EVIDENCE,
] as const;
export type CaseEvidence = z.infer<(typeof CASE_EVIDENCE)[number]>;

const CASE_EVIDENCE_TYPES = new Set<string>(CASE_EVIDENCE.map(({ shape }) => shape.type.value));

export function isCaseEvidence(item: { type: string }): item is CaseEvidence {
  return CASE_EVIDENCE_TYPES.has(item.type);
}
