import * as z from 'zod';
import { MAX_CASES } from '../../cases/packing.ts';
import { endSchema, listingSchema, noHarnessSchema, programSchema } from '../../engine/evidence.ts';
import { sideNameSchema } from '../../protocol/job.ts';
import { compilationEvidenceSchema } from '../../protocol/pipelines.ts';
import { sensorReadingSchema, timeSchema, troubleSchema } from '../../protocol/timing.ts';

/** What one process gave for one subject. */
const sampleSchema = z.union([
  z.object({ seconds: z.number(), time: timeSchema }),
  z.object({ seconds: z.number(), trouble: troubleSchema }),
]);
export type TimingSample = z.infer<typeof sampleSchema>;

/** The most samples that each side of a resident pair takes of one case. */
export const MAX_TURNS = 12;

const microseconds = timeSchema.shape.microseconds;

/** What one fresh process of base and one of head gave for a subject. */
const pairSchema = z.object({
  type: z.literal('pair'),
  subject: z.string(),
  /** The side that ran first, which is chosen at random. */
  first: sideNameSchema,
  base: sampleSchema,
  head: sampleSchema,
  /** Only where the two were resident together: base's and head's time in each turn. */
  turns: z
    .array(z.tuple([microseconds, microseconds]))
    .max(MAX_TURNS)
    .optional(),
});
export type PairEvidence = z.infer<typeof pairSchema>;

/** The GPU between two pairs, after any wait for it to settle. */
const sensorsSchema = z.object({
  type: z.literal('sensors'),
  reading: sensorReadingSchema,
  waitedSeconds: z.number(),
});
export type SensorsEvidence = z.infer<typeof sensorsSchema>;

/** How head fared in the tests of an op that it made faster. */
const testsSchema = z.object({
  type: z.literal('tests'),
  /** The op and its types, such as `MUL_MAT(type_a=q4_K,type_b=f32)`, or a graph's whole name. */
  family: z.string(),
  outcome: z.enum(['passed', 'failed', 'not-run']),
});
export type TestsEvidence = z.infer<typeof testsSchema>;

/** Microseconds by op in one side's run of a model, under `GGML_VK_PERF_LOGGER`. */
const profileSchema = z.object({
  type: z.literal('profile'),
  subject: z.string(),
  side: sideNameSchema,
  ops: z.array(z.tuple([z.string(), z.number()])),
});
export type ProfileEvidence = z.infer<typeof profileSchema>;

/** A model that could not be had. */
const noModelSchema = z.object({
  type: z.literal('no-model'),
  source: z.string(),
  trouble: troubleSchema,
});

/** What the two sides' traces say there is to time. */
const tracedSchema = z.object({
  type: z.literal('traced'),
  changed: z.array(z.string()).max(MAX_CASES),
  /** Cases of `test` that are timed for want of perf cases, under each side's name. */
  testCases: z.array(z.record(sideNameSchema, z.string())).max(MAX_CASES),
  /** Graphs that neither of the program's lists has. */
  shapes: z.array(z.string()).max(MAX_CASES),
});

/** The ops of one pass through a model, under the settings of one of its rows. */
const modelOpsSchema = z.object({
  type: z.literal('model-ops'),
  row: z.string(),
  /** How many tokens a pass takes. */
  tokens: z.int().positive(),
  ops: z.array(z.tuple([z.string(), z.int().positive()])),
});
export type ModelOpsEvidence = z.infer<typeof modelOpsSchema>;

export const TIMING_EVIDENCE = [
  programSchema,
  listingSchema,
  endSchema,
  pairSchema,
  sensorsSchema,
  testsSchema,
  profileSchema,
  noModelSchema,
  noHarnessSchema,
  tracedSchema,
  compilationEvidenceSchema,
  modelOpsSchema,
] as const;
export type TimingEvidence = z.infer<(typeof TIMING_EVIDENCE)[number]>;
