import * as z from 'zod';
import { basePolicySchema, RUN_ALPHA } from '../../engine/policy.ts';
import { type Option, type OptionTable, shapeOf } from '../../options/option.ts';
import * as shared from '../../options/shared.ts';
import { listSyntax, SWITCH } from '../../options/syntaxes.ts';
import * as yaml from '../../yaml/values.ts';

/** One setting of `llama-bench`, with the values that a model is timed under. */
function axis<Value>(
  declaration: Pick<Option, 'name' | 'help' | 'syntax'>,
  value: z.ZodType<Value>,
  usual: Value,
): Option & { schema: z.ZodDefault<z.ZodArray<z.ZodType<Value>>> } {
  const values = z.array(value).min(1, 'needs a value').max(8, 'has more than 8 values');
  const schema = values.default([usual]);
  return { ...declaration, schema, places: shared.COMPARISONS, heading: 'Timing' };
}

const TOKENS = listSyntax('tokens', yaml.tokens);
const length = z.int().nonnegative();

/** Every model is timed under every combination. A `prompt` or `generate` of 0 is left out. */
const AXES = {
  prompt: axis({ name: 'prompt', help: 'prompt lengths', syntax: TOKENS }, length, 512),
  generate: axis({ name: 'generate', help: 'lengths to generate', syntax: TOKENS }, length, 128),
  flashAttention: axis(
    { name: 'flash-attention', help: 'off, on or both', syntax: listSyntax('0,1', yaml.flag) },
    z.boolean(),
    true,
  ),
  depth: axis({ name: 'depth', help: 'tokens already in the cache', syntax: TOKENS }, length, 0),
  kvType: axis(
    { name: 'kv-type', help: "the KV cache's types", syntax: listSyntax('types', yaml.text) },
    z.string().regex(/^\w{1,16}$/, 'must be a type such as q8_0'),
    'f16',
  ),
  batch: axis(
    { name: 'batch', help: 'batch sizes', syntax: TOKENS },
    z.int().positive('must be above 0'),
    512,
  ),
};

const matrixSchema = z.object(shapeOf(AXES));
export type BenchMatrix = z.infer<typeof matrixSchema>;

export const TIMING_OPTIONS = {
  selection: shared.selection,
  budgetSeconds: { ...shared.budgetSeconds, schema: shared.positiveSchema.nullable().default(600) },
  hangTimeoutSeconds: shared.hangTimeoutSeconds,
  failOverPercent: {
    name: 'fail-over',
    help: 'a confirmed slowdown of more than this blocks; without it, all are advice',
    schema: z.number().nonnegative().nullable().default(null),
    syntax: { placeholder: 'percent', yaml: yaml.percentage },
    places: ['vklab.yml', 'api', 'run', 'compare'],
    heading: 'Timing',
  },
  models: shared.models,
  modelOps: {
    name: 'model-ops',
    help: "time each model's ops at its shapes and predict its speed, in place of running it",
    schema: z.boolean().default(false),
    syntax: SWITCH,
    places: shared.COMPARISONS,
    heading: 'Timing',
  },
  matrix: { name: 'matrix', members: AXES, schema: matrixSchema.prefault({}), combine: 'merge' },
  workers: { ...shared.workers, places: ['compare'], inheritsFrom: 'ops' },
  skips: { ...shared.skips, places: [], inheritsFrom: 'ops' },
} satisfies OptionTable;

const noiseSchema = z.object({ spread: z.number().positive(), weight: z.number().nonnegative() });

/** What one job of the timing suite may run, and how it is judged. */
export const timingPolicySchema = basePolicySchema.extend({
  ...shapeOf(TIMING_OPTIONS),
  /** False when only models are timed. */
  ops: z.boolean().default(true),
  /** This job's share of the run's false-alarm rate. */
  alpha: z.number().positive().max(1).default(RUN_ALPHA),
  /** The random seed that decides which side of each pair goes first. */
  seed: z.int32(),
  /**
   * Where a nightly run starts in the rotation through all perf cases. Null times the changed
   * cases.
   */
  rotation: z.int().nonnegative().nullable().default(null),
  /** What earlier jobs on this class of device learnt, by case. */
  noise: z.record(z.string(), noiseSchema).default({}),
});
export type TimingPolicy = z.infer<typeof timingPolicySchema>;
