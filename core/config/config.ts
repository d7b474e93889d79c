import * as z from 'zod';
import { selectorSchema } from '../devices/selector.ts';
import { chosenTwinSchema } from '../layer/twin.ts';
import type { VariantName } from '../planning/variants.ts';
import { buildRecipeSchema, SUITES, variablesSchema } from '../protocol/job.ts';
import { type ModelSettings, modelSettingsSchema } from '../suites/model/policy.ts';
import { scopeSchema, skipSchema } from '../suites/ops/policy.ts';
import { type TimingSettings, timingSettingsSchema } from '../suites/timing/policy.ts';
import { defaultPaths } from './default-paths.ts';
import { fileSchema } from './file-schema.ts';
import { nightlySettingsSchema } from './nightly-section.ts';
import { noticeSettingsSchema } from './notices-section.ts';
import { readYaml } from './yaml-file.ts';

export const CONFIG_FILE = 'vklab.yml';

/** The parts of the ops policy that a config may set. What it leaves out is absent. */
const opsSettingsSchema = z
  .object({
    scope: scopeSchema,
    budgetSeconds: z.number(),
    hangTimeoutSeconds: z.number(),
    compileTimeoutSeconds: z.number(),
    workers: z.int(),
    allowLostSupport: z.boolean(),
    allowWeakenedTests: z.boolean(),
    skips: z.array(skipSchema),
  })
  .partial();
export type OpsSettings = z.infer<typeof opsSettingsSchema>;

const targetSchema = z.object({
  name: z.string(),
  device: selectorSchema,
  env: variablesSchema,
  /** A shipped twin's name, or a file of the repository. */
  twin: z.string().optional(),
  required: z.boolean(),
  suites: z.array(z.enum(SUITES)),
  ops: opsSettingsSchema,
  timing: timingSettingsSchema.default({}),
  model: modelSettingsSchema.default({}),
});
export type Target = z.infer<typeof targetSchema> & { variant?: VariantName };

/** A config as it is frozen into a run: plain JSON. No targets means every enrolled class. */
export const configSchema = z.object({
  build: buildRecipeSchema,
  ops: opsSettingsSchema,
  timing: timingSettingsSchema.default({}),
  model: modelSettingsSchema.default({}),
  targets: z.array(targetSchema),
  /** Those that the targets name, once the lab has read them. */
  twins: z.array(chosenTwinSchema).default([]),
  nightly: nightlySettingsSchema.prefault({}),
  notices: noticeSettingsSchema.prefault({}),
  /** Globs of the files that start a run, the branches to watch and what a command may set. */
  github: z.record(z.enum(['paths', 'branches', 'settings']), z.array(z.string())),
  trust: z.object({ approval: z.enum(['required', 'never']), allow: z.array(z.string()) }),
});
export type Config = z.infer<typeof configSchema>;

/** Reads the text of `vklab.yml`. A mistake is an InputError that names its key and line. */
export function parseConfig(text: string): Config {
  const file = readYaml(CONFIG_FILE, text, fileSchema);
  const github = { ...file.github, paths: file.github.paths ?? defaultPaths(file) };
  const config: Config = { ...file, github, twins: [] };
  // The way through JSON drops the keys that were left unset, so that spreading is safe.
  return JSON.parse(JSON.stringify(config));
}

export const DEFAULT_CONFIG: Config = parseConfig('');

/** A target's own settings win over the config's, but its skips add to them. */
export function opsSettingsOf(config: Config, target: Pick<Target, 'ops'>): OpsSettings {
  const skips = [...(config.ops.skips ?? []), ...(target.ops.skips ?? [])];
  return { ...config.ops, ...target.ops, skips };
}

/** A target's own settings win over the config's, and so does each line of its matrix. */
export function timingSettingsOf(
  config: Config,
  { timing }: Pick<Target, 'timing'>,
): TimingSettings {
  return { ...config.timing, ...timing, matrix: { ...config.timing.matrix, ...timing.matrix } };
}

/** As for the other two. With no models of its own, the suite checks those that are timed. */
export function modelSettingsOf(config: Config, target: Target): ModelSettings {
  const [general, own] = [config.model, target.model];
  return {
    models: timingSettingsOf(config, target).models,
    ...general,
    ...own,
    matrix: { ...general.matrix, ...own.matrix },
    skips: [...(general.skips ?? []), ...(own.skips ?? [])],
  };
}
