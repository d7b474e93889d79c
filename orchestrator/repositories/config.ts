import { CONFIG_FILE, type Config, DEFAULT_CONFIG, parseConfig } from '../../core/config/config.ts';
import { InputError } from '../../core/errors.ts';
import { type ChosenTwin, MAX_TWIN_BYTES } from '../../core/layer/twin.ts';
import type { Side } from '../../core/protocol/job.ts';
import type { Trust } from '../../core/protocol/trust.ts';
import { parseTwin } from '../../core/twins/parse.ts';
import { shippedTwin } from '../../core/twins/shipped.ts';
import type { Lab } from '../lab.ts';
import type { Mirror, TreeFile } from '../mirrors/mirror.ts';
import type { Database } from '../store/database.ts';

export const MAX_CONFIG_BYTES = 2 ** 20;

/** ggml and llama.cpp both have this file, and nothing else does. */
const GGML_TESTS = 'tests/test-backend-ops.cpp';

/**
 * The config of a run. It never comes from head, or a change could choose how it is judged, nor
 * from an untrusted base, which could name any program of an agent's as its compiler.
 */
export async function configFor(
  lab: Lab,
  repository: string,
  base: Side,
  baseTrust: Trust,
): Promise<Config> {
  const mirror = await lab.mirrors.open(repository);
  const files = await mirror.files(base.tree);
  const file = files.find(({ path }) => path === CONFIG_FILE);
  if (file && baseTrust === 'trusted') {
    if (file.bytes > MAX_CONFIG_BYTES) {
      throw new InputError(`${CONFIG_FILE} is larger than ${MAX_CONFIG_BYTES / 2 ** 20} MiB.`);
    }
    const texts = await mirror.read([file]);
    return withTwins(parseConfig(texts.get(CONFIG_FILE) ?? ''), mirror, files);
  }
  const stored = await storedConfig(lab.db, repository);
  if (stored !== null) {
    return withTwins(parseConfig(stored), mirror, baseTrust === 'trusted' ? files : []);
  }
  if (files.some(({ path }) => path === GGML_TESTS)) return DEFAULT_CONFIG;
  if (file) {
    throw new InputError(
      `An untrusted base's ${CONFIG_FILE} is not read. Store one in the lab for ${repository}.`,
    );
  }
  throw new InputError(
    `The base (${base.label}) is neither ggml nor llama.cpp, and has no ${CONFIG_FILE} to say what to build. Commit one to the base, or store one in the lab for ${repository}.`,
  );
}

export async function storedConfig(db: Database, name: string): Promise<string | null> {
  const repository = await db.repository.findUnique({ where: { name } });
  return repository?.config ?? null;
}

/** Sets or clears the YAML that stands in when a base has no `vklab.yml`. */
export async function storeConfig(
  db: Database,
  name: string,
  config: string | null,
): Promise<void> {
  if (config !== null) parseConfig(config);
  await db.repository.upsert({ where: { name }, create: { name, config }, update: { config } });
}

/** Freezes the twins that a config's targets name into it. `files` are those of a trusted base. */
async function withTwins(config: Config, mirror: Mirror, files: TreeFile[]): Promise<Config> {
  const twins: ChosenTwin[] = [];
  for (const source of new Set(config.targets.flatMap(({ twin }) => twin ?? []))) {
    const twin = shippedTwin(source) ?? parseTwin(await textOf(source, mirror, files), source);
    twins.push({ ...twin, source });
  }
  return { ...config, twins };
}

async function textOf(path: string, mirror: Mirror, files: TreeFile[]): Promise<string> {
  const file = files.find((each) => each.path === path);
  if (!file) throw new InputError(`The twin ${path} is no file of a trusted base.`);
  if (file.bytes > MAX_TWIN_BYTES) {
    throw new InputError(`The twin ${path} is larger than ${MAX_TWIN_BYTES / 2 ** 20} MiB.`);
  }
  return (await mirror.read([file])).get(path) ?? '';
}
