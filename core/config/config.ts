import * as z from 'zod';
import { selectorSchema } from '../devices/selector.ts';
import { chosenTwinSchema } from '../layer/twin.ts';
import { optionsIn, settingsSchemaOf } from '../options/option.ts';
import { buildRecipeSchema } from '../protocol/job.ts';
import { bySuite } from '../suites/registry.ts';
import { suiteNameSchema } from '../suites/schemas.ts';
import { variablesSchema } from '../variables.ts';
import { readYaml } from '../yaml/read.ts';
import { defaultPaths } from './default-paths.ts';
import { fileSchema } from './file-schema.ts';
import { nightlySettingsSchema, type VariantName } from './nightly-section.ts';
import { noticeSettingsSchema } from './notices-section.ts';

export const CONFIG_FILE = 'vklab.yml';

/** Each suite's section, as it is frozen. What the file leaves out is absent. */
const suiteSections = bySuite(({ options }) =>
  settingsSchemaOf(optionsIn('vklab.yml', options)).default({}),
);

const targetSchema = z.object({
  name: z.string(),
  device: selectorSchema,
  env: variablesSchema,
  /** A shipped twin's name, or a file of the repository. */
  twin: z.string().optional(),
  required: z.boolean(),
  suites: z.array(suiteNameSchema),
  ...suiteSections,
});
export type Target = z.infer<typeof targetSchema> & { variant?: VariantName };

/** A config as it is frozen into a run: plain JSON. No targets means every enrolled class. */
export const configSchema = z.object({
  build: buildRecipeSchema,
  ...suiteSections,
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
  const config = { ...file, github, twins: [] };
  // The way through JSON drops the keys that were left unset, so that spreading is safe.
  return JSON.parse(JSON.stringify(config));
}

export const DEFAULT_CONFIG: Config = parseConfig('');
