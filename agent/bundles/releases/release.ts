import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { LLAMA_TOOLS, type LlamaTool } from '../../../core/ggml/llama-tools.ts';
import type { Model } from '../../../core/options/model-source.ts';
import { listed } from '../../../core/text-format.ts';
import { causeOf, WrongChecksum } from '../../cache/download.ts';
import { executableName } from '../../platforms/program-paths.ts';
import type { Binaries } from '../push-binaries.ts';
import { type ReleaseCache, unpackOnce } from './unpack.ts';

/** llama.cpp's tools as somebody else built them. */
export interface ReleasedTools extends Binaries {
  tools: LlamaTool[];
}

/** As in `llama-b9222/build/bin`. */
const DEEPEST_TOOLS = 3;

/** Fetches and unpacks an archive for a host of this `os`, or says what is wrong with it. */
export async function openRelease(
  archive: Model,
  { os, ownBuildsOnly, ...cache }: ReleaseCache & { os: string; ownBuildsOnly?: boolean },
): Promise<ReleasedTools | { problem: string }> {
  try {
    if (ownBuildsOnly) throw new Error("this machine's owner has turned `downloads.bundles` off");
    const release = await findTools(await unpackOnce(archive, cache), os);
    const names = LLAMA_TOOLS.map((tool) => executableName(tool, os));
    return release ?? { problem: `${archive.source} has no ${listed(names, 'or')}.` };
  } catch (error) {
    cache.signal.throwIfAborted();
    const why = error instanceof WrongChecksum ? `its ${error.message}` : causeOf(error);
    return { problem: `${archive.source} can't be used: ${why}.` };
  }
}

async function findTools(folder: string, os: string): Promise<ReleasedTools | null> {
  const candidates: string[][] = [[]];
  for (const bin of candidates) {
    const entries = await readdir(join(folder, ...bin), { withFileTypes: true });
    const names = entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name);
    const tools = LLAMA_TOOLS.filter((tool) => names.includes(executableName(tool, os)));
    if (tools.length > 0) return { folder, bin, tools };
    const deeper = bin.length < DEEPEST_TOOLS ? entries.filter((it) => it.isDirectory()) : [];
    candidates.push(...deeper.map(({ name }) => [...bin, name]));
  }
  return null;
}
