import * as z from 'zod';
import { findingSchema } from './finding.ts';
import { sideNameSchema } from './job.ts';

/** Why something has no time. */
export const troubleSchema = z.object({
  kind: z.enum([
    'missing-row',
    'invalid-time',
    'crashed',
    'hung',
    'too-slow',
    'out-of-memory',
    'unsupported',
    'one-sided',
    'not-on-gpu',
    'wrong-checksum',
    'no-model',
    'model-too-large',
  ]),
  /** What was seen, in one sentence. */
  detail: z.string(),
  finding: findingSchema.optional(),
});
export type TimingProblem = z.infer<typeof troubleSchema>;

/** How much one run of a case, or one test of a model, gets done. */
export const workSchema = z.object({
  amount: z.number().positive(),
  unit: z.enum(['flop', 'byte', 'token']),
});
export type TimedWork = z.infer<typeof workSchema>;

export const timeSchema = z.object({
  microseconds: z.number().positive(),
  work: workSchema.nullable(),
});
export type MeasuredTime = z.infer<typeof timeSchema>;

/** What became of one op case or one row of a model. */
export const timingSchema = z.object({
  /** Head's name for a case. A model's row is written likewise: `tiny.gguf(test=pp512,fa=1,…)`. */
  name: z.string(),
  subject: z.enum(['op', 'model']),
  /** `slower` and `faster` are confirmed. `same` means that nothing as large as `sensitivity` showed. */
  result: z.enum(['slower', 'faster', 'same', 'inconclusive']),
  /** Head's time over base's: the median of the pairs. Null where there is a problem. */
  ratio: z.number().nullable(),
  /**
   * A 95% interval for `ratio`. An exact one holds whenever the sampling stopped. Before six pairs
   * there is none, and a rough one is drawn from the case's usual noise.
   */
  interval: z.object({ low: z.number(), high: z.number(), exact: z.boolean() }).nullable(),
  /** How many pairs of processes timed it. */
  pairs: z.int(),
  /** `resident`: both sides' processes took turns. `process`: each sample had a process of its own. */
  method: z.enum(['resident', 'process']).default('process'),
  /** Whether head asks other work of the GPU than base does. Null where it was not traced. */
  traceChanged: z.boolean().nullable().default(null),
  /** Base's median, and that times `ratio` for head. */
  base: timeSchema.nullable(),
  head: timeSchema.nullable(),
  /** The smallest change that the case's noise lets one see: 0.03 is 3%. Null if it is unknown. */
  sensitivity: z.number().nullable(),
  /** Why a case that was timed is inconclusive. */
  doubt: z.enum(['unconfirmed', 'noisy', 'disturbed', 'fails-tests', 'untested']).nullable(),
  problem: troubleSchema.extend({ sides: z.array(sideNameSchema) }).nullable(),
  /** For a slower row of a model: the ops whose time grew most, in microseconds. */
  grew: z.array(z.object({ op: z.string(), base: z.number(), head: z.number() })),
});
export type Timing = z.infer<typeof timingSchema>;

/** A case that fails its tests may be fast for not doing the work, and a disturbed one for any reason. */
export function isTrustworthy({ ratio, doubt }: Timing): boolean {
  return ratio !== null && doubt !== 'fails-tests' && doubt !== 'disturbed';
}

/** The whole picture, over every timing that has a ratio. */
export const timingSummarySchema = z.object({
  timed: z.int(),
  /** Without the cases that fail their tests or were disturbed. */
  geometricMean: z.number(),
  /** Among the cases that are not inconclusive, or else 1. */
  best: z.number(),
  worst: z.number(),
  /** The shares that are confirmed slower and faster, by more than 5%. */
  shareSlower: z.number(),
  shareFaster: z.number(),
  /** The median case's and the noisiest one's, among those that have one. */
  sensitivity: z.object({ typical: z.number(), worst: z.number() }).nullable(),
  /** How long each side's processes took over the same pairs, start-up and compiling included. */
  seconds: z.record(sideNameSchema, z.number()),
  /** With `model-ops`: what one pass would take for each row of a model, were those ops all of it. */
  predictions: z
    .array(
      z.object({
        name: z.string(),
        ratio: z.number(),
        /** With every op at the same end of its own interval. */
        interval: z.object({ low: z.number(), high: z.number() }),
        base: timeSchema,
        head: timeSchema,
      }),
    )
    .default([]),
});
export type TimingSummary = z.infer<typeof timingSummarySchema>;

/** What the platform tells of a GPU. What it does not tell is null. */
export const sensorReadingSchema = z.object({
  clockMhz: z.number().nullable(),
  celsius: z.number().nullable(),
  busyPercent: z.number().nullable(),
  /** The clock is being held down for heat. */
  throttled: z.boolean(),
  /** The other programs that have the GPU open. */
  users: z.array(z.string()),
});
export type SensorReading = z.infer<typeof sensorReadingSchema>;
