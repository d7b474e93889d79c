import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { openRelease } from '../../agent/bundles/releases/release.ts';
import type { Program } from '../../core/engine/process/launch.ts';
import { InputError } from '../../core/errors.ts';
import { LLAMA_TOOLS, NEEDS_LLAMA } from '../../core/ggml/llama-tools.ts';
import { isUrl, modelOf, modelSchema } from '../../core/options/model-source.ts';
import { interruption } from '../interruption.ts';
import { modelsFolder } from '../machine/folders.ts';
import { findBinary, programIn } from './binaries.ts';

/** The tools in that folder or archive, or beside that program. */
export async function findTools(path: string): Promise<Pick<Program, 'file' | 'tools'>> {
  const folder = await folderOf(path);
  const found = LLAMA_TOOLS.flatMap((tool): [string, string][] => {
    const file = programIn(folder, tool);
    return file ? [[tool, findBinary(file)]] : [];
  });
  if (!found[0]) throw new InputError(`${NEEDS_LLAMA}, and ${folder} has none of them.`);
  return { file: found[0][1], tools: Object.fromEntries(found) };
}

async function folderOf(path: string): Promise<string> {
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  const named = modelOf(path);
  if (!isUrl(named.source) && !/\.(zip|tar|tgz|tar\.gz)$/i.test(named.source))
    return dirname(findBinary(path));
  const archive = modelSchema.safeParse(named);
  if (!archive.success) throw new InputError(`${path} ${archive.error.issues[0]?.message}.`);
  const place = { kept: modelsFolder(process.env), os: process.platform, signal: interruption() };
  const release = await openRelease(archive.data, place);
  if ('problem' in release) throw new InputError(release.problem);
  return join(release.folder, ...release.bin);
}
