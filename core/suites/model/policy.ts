import * as z from 'zod';
import { modelsSchema } from '../model-source.ts';
import { opsPolicySchema, skipSchema } from '../ops/policy.ts';
import { archiveSchema, controlSchema } from './archive.ts';
import { settingsMatrixSchema } from './matrix.ts';
import { isTinyModel, TINY_MODELS } from './tiny-models.ts';

/** The server is asked these many prompts in turn, over and over. */
export const PROMPTS = 3;

/** The first round sets the answers, and growth must show in three more. */
const requestsSchema = z
  .int()
  .min(4 * PROMPTS, `must be at least ${4 * PROMPTS}`)
  .max(1024);

/** What a config, a target and a run may each set. What one leaves out is absent. */
export const modelSettingsSchema = z
  .object({
    budgetSeconds: z.number().positive(),
    hangTimeoutSeconds: z.number().positive(),
    compileTimeoutSeconds: z.number().positive(),
    models: modelsSchema,
    matrix: settingsMatrixSchema,
    tolerance: z.number().positive(),
    requests: requestsSchema,
    skips: z.array(skipSchema),
    archive: archiveSchema,
    control: controlSchema,
  })
  .partial();
export type ModelSettings = z.infer<typeof modelSettingsSchema>;

/** What only this suite takes from a run. Its models and timeouts serve other suites too. */
export const modelChoicesSchema = modelSettingsSchema.pick({
  matrix: true,
  tolerance: true,
  requests: true,
});
export type ModelChoices = z.infer<typeof modelChoicesSchema>;

/** What one job of the model suite may run. Its cases are chosen and judged as those of ops are. */
export const modelPolicySchema = opsPolicySchema.extend({
  isolated: z.literal(true).default(true),
  /** A large model is read from a cold disk in silence. */
  hangTimeoutSeconds: z.number().positive().default(120),
  models: modelsSchema.default(Object.keys(TINY_MODELS).map((source) => ({ source }))),
  matrix: settingsMatrixSchema.default({}),
  /** The most mean KL divergence from the CPU's logits that passes. Null goes by the model. */
  tolerance: z.number().positive().nullable().default(null),
  requests: requestsSchema.default(8 * PROMPTS),
  /** The tools that base has and head lacks. */
  removedTools: z.array(z.string()).default([]),
  /** Both sides run this, and nothing is built. */
  archive: archiveSchema.optional(),
  control: controlSchema.optional(),
});
export type ModelPolicy = z.infer<typeof modelPolicySchema>;

/** The CPU rounds activations to 8 bits, and over a real model's many layers that adds up. */
const TOLERANCES = { tiny: 0.005, real: 0.05 };

export function toleranceOf({ tolerance }: ModelPolicy, source: string): number {
  return tolerance ?? TOLERANCES[isTinyModel(source) ? 'tiny' : 'real'];
}
