import * as z from 'zod';
import { casePolicySchema } from '../../engine/policy.ts';
import { isTinyModel, TINY_MODELS } from '../../ggml/tiny-models.ts';
import { modelOf, modelSchema, modelsSchema } from '../../options/model-source.ts';
import { type OptionSyntax, type OptionTable, shapeOf } from '../../options/option.ts';
import * as shared from '../../options/shared.ts';
import { COUNT, VARIABLES, wordsOf } from '../../options/syntaxes.ts';
import { listed } from '../../text-format.ts';
import { variablesSchema } from '../../variables.ts';
import * as yaml from '../../yaml/values.ts';
import { AXES, plainValue, type SettingsMatrix, settingsMatrixSchema } from './matrix.ts';

/** The server is asked these many prompts in turn, over and over. */
export const PROMPTS = 3;

const heading = 'Model suite';

const ARCHIVE: OptionSyntax = { placeholder: 'binaries', yaml: yaml.text.transform(modelOf) };

const axes = yaml.section(
  Object.fromEntries(
    Object.entries(AXES).map(([axis, limits]) => [
      axis,
      yaml.within(yaml.list(yaml.text.transform(plainValue)), limits),
    ]),
  ),
);

const MATRIX: OptionSyntax<SettingsMatrix> = {
  placeholder: 'name=values',
  yaml: axes,
  flag(text, earlier) {
    const [name = '', values = ''] = text.split('=').map((part) => part.trim().toLowerCase());
    const names = Object.keys(AXES);
    const axis = z.enum(names, `must name ${listed(names, 'or')}`).parse(name);
    return { ...earlier, [axis]: wordsOf(values).map(plainValue) };
  },
};

const ofControl = { places: ['vklab.yml', 'compare'], heading } as const;

/** Another backend or device, on which what head fails is tried too. */
const CONTROL = {
  archive: {
    ...ofControl,
    name: 'archive',
    flag: '--control',
    help: "a folder or archive to try what head fails on (default: head's own binaries)",
    schema: modelSchema.optional(),
    syntax: ARCHIVE,
  },
  device: {
    ...ofControl,
    name: 'device',
    flag: '--control-device',
    help: "the control's device, such as SYCL0 (default: its first GPU)",
    schema: z
      .string()
      .regex(/^\w{1,32}$/, 'must be a name such as SYCL0')
      .optional(),
    syntax: { placeholder: 'name', yaml: yaml.text },
  },
  env: {
    ...ofControl,
    name: 'env',
    flag: '--control-env',
    help: 'set a variable for the control',
    schema: variablesSchema.default({}),
    syntax: VARIABLES,
  },
} satisfies OptionTable;

const ownOption = { places: shared.COMPARISONS, heading, isNestedInApi: true };

export const MODEL_OPTIONS = {
  selection: shared.selection,
  budgetSeconds: shared.budgetSeconds,
  // A large model is read from a cold disk in silence.
  hangTimeoutSeconds: { ...shared.hangTimeoutSeconds, schema: shared.positiveSchema.default(120) },
  compileTimeoutSeconds: shared.compileTimeoutSeconds,
  repeats: shared.repeats,
  models: {
    ...shared.models,
    schema: modelsSchema.default(Object.keys(TINY_MODELS).map((source) => ({ source }))),
    inheritsFrom: 'timing',
  },
  matrix: {
    ...ownOption,
    name: 'matrix',
    flag: '--setting',
    help: `values of ${listed(Object.keys(AXES), 'or')} to cross; may be repeated`,
    schema: settingsMatrixSchema.default({}),
    syntax: MATRIX,
    combine: 'merge',
  },
  tolerance: {
    ...ownOption,
    name: 'tolerance',
    help: "the most KL divergence from the CPU's logits (default: by the model)",
    schema: shared.positiveSchema.nullable().default(null),
    syntax: { placeholder: 'kl', yaml: yaml.fraction, flag: Number },
  },
  requests: {
    ...ownOption,
    name: 'requests',
    help: 'how many to send each server',
    // The first round sets the answers, and growth must show in three more.
    schema: z
      .int()
      .min(4 * PROMPTS, `must be at least ${4 * PROMPTS}`)
      .max(1024)
      .default(8 * PROMPTS),
    syntax: COUNT,
  },
  allowWeakenedTests: { ...shared.allowWeakenedTests, places: ['compare'], inheritsFrom: 'ops' },
  skips: shared.skips,
  archive: {
    name: 'archive',
    help: 'released binaries that both sides run, so that nothing is built',
    schema: modelSchema.optional(),
    syntax: ARCHIVE,
    places: ['vklab.yml'],
  },
  control: {
    name: 'control',
    members: CONTROL,
    schema: z
      .object(shapeOf(CONTROL))
      .refine(({ archive, device }) => archive ?? device, 'needs an `archive` or a `device`')
      .optional(),
  },
} satisfies OptionTable;

/** What one job of the model suite may run. */
export const modelPolicySchema = casePolicySchema.extend({
  ...shapeOf(MODEL_OPTIONS),
  /** The tools that base has and head lacks. */
  removedTools: z.array(z.string()).default([]),
  isolated: z.literal(true).default(true),
});
export type ModelPolicy = z.infer<typeof modelPolicySchema>;

/** The CPU rounds activations to 8 bits, and over a real model's many layers that adds up. */
const TOLERANCES = { tiny: 0.005, real: 0.05 };

export function toleranceOf({ tolerance }: ModelPolicy, source: string): number {
  return tolerance ?? TOLERANCES[isTinyModel(source) ? 'tiny' : 'real'];
}
