import type { Config } from '../../core/config/config.ts';
import { InputError } from '../../core/errors.ts';
import { type ChosenTwin, MAX_TWIN_BYTES } from '../../core/layer/twin.ts';
import { parseTwin } from '../../core/twins/parse.ts';
import { shippedTwin } from '../../core/twins/shipped.ts';
import type { Mirror, TreeFile } from '../mirrors/mirror.ts';

/** Freezes the twins that a config's targets name into it. `files` are those of a trusted base. */
export async function withTwins(
  config: Config,
  mirror: Mirror,
  files: TreeFile[],
): Promise<Config> {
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
