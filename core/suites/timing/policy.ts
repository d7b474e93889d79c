import * as z from 'zod';
import { modelsSchema } from '../model-source.ts';
import { opsPolicySchema } from '../ops/policy.ts';

const DEFAULT_BUDGET_SECONDS = 600;

/** The chance that a whole run calls anything slower that is not. */
export const RUN_ALPHA = 0.01;

function values<Value>(value: z.ZodType<Value>): z.ZodType<Value[]> {
  return z.array(value).min(1, 'needs a value').max(8, 'has more than 8 values');
}

/** Every model is timed under every combination of these. A `prompt` or `generate` of 0 is left out. */
export const matrixSchema = z.object({
  prompt: values(z.int().nonnegative()),
  generate: values(z.int().nonnegative()),
  flashAttention: values(z.boolean()),
  depth: values(z.int().nonnegative()),
  kvType: values(z.string().regex(/^\w{1,16}$/, 'must be a type such as q8_0')),
  batch: values(z.int().positive('must be above 0')),
});
export type Matrix = z.infer<typeof matrixSchema>;

const DEFAULT_MATRIX: Matrix = {
  prompt: [512],
  generate: [128],
  flashAttention: [true],
  depth: [0],
  kvType: ['f16'],
  batch: [512],
};

/** What a config, a target and a run may each set. What one leaves out is absent. */
export const timingSettingsSchema = z
  .object({
    budgetSeconds: z.number().positive(),
    hangTimeoutSeconds: z.number().positive(),
    failOverPercent: z.number().nonnegative(),
    models: modelsSchema,
    matrix: matrixSchema.partial(),
  })
  .partial();
export type TimingSettings = z.infer<typeof timingSettingsSchema>;

const noiseSchema = z.object({ spread: z.number().positive(), weight: z.number().nonnegative() });

/** What one job of the timing suite may run, and how it is judged. */
export const timingPolicySchema = opsPolicySchema
  .pick({
    selection: true,
    cases: true,
    skips: true,
    affected: true,
    hangTimeoutSeconds: true,
    workers: true,
    slices: true,
    slice: true,
    identicalSides: true,
  })
  .extend({
    /** False when only models are timed. */
    ops: z.boolean().default(true),
    models: modelsSchema.default([]),
    matrix: matrixSchema.default(DEFAULT_MATRIX),
    /** Builds and downloads don't count. */
    budgetSeconds: z.number().positive().nullable().default(DEFAULT_BUDGET_SECONDS),
    /** A confirmed slowdown of more than this many percent blocks. Null makes all of them advice. */
    failOverPercent: z.number().nonnegative().nullable().default(null),
    /** This job's share of the run's error. */
    alpha: z.number().positive().max(1).default(RUN_ALPHA),
    /** Of the coin that decides which side of each pair goes first. */
    seed: z.int32(),
    /** Where in the rotation through all perf cases a night goes on. Null times what is affected. */
    rotation: z.int().nonnegative().nullable().default(null),
    /** What earlier jobs on this class of device learnt, by case. */
    noise: z.record(z.string(), noiseSchema).default({}),
  });
export type TimingPolicy = z.infer<typeof timingPolicySchema>;

type Asked = TimingSettings & Pick<TimingPolicy, 'selection'>;

/** What a person asks for wins over the settings. `--model` alone times only models. */
export function timingPolicyOf(
  asked: Asked,
  settings: TimingSettings,
  rest: Partial<TimingPolicy> & Pick<TimingPolicy, 'seed'>,
): TimingPolicy {
  const { selection, models = [] } = asked;
  // Unless somebody set a budget, `-o` asks for all of its cases, however long that takes.
  const usualBudget = selection.ops === undefined ? DEFAULT_BUDGET_SECONDS : null;
  return timingPolicySchema.parse({
    ...rest,
    selection,
    ops: models.length === 0 || (selection.ops ?? selection.params) !== undefined,
    models: asked.models ?? settings.models,
    matrix: { ...DEFAULT_MATRIX, ...settings.matrix, ...asked.matrix },
    budgetSeconds: asked.budgetSeconds ?? settings.budgetSeconds ?? usualBudget,
    hangTimeoutSeconds: asked.hangTimeoutSeconds ?? settings.hangTimeoutSeconds,
    failOverPercent: asked.failOverPercent ?? settings.failOverPercent,
  });
}
