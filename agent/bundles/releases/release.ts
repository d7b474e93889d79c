import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { LLAMA_TOOLS, type LlamaTool } from '../../../core/ggml/llama-tools.ts';
import type { Model } from '../../../core/options/model-source.ts';
import { listed } from '../../../core/words.ts';
import { causeOf, WrongChecksum } from '../../cache/download.ts';
import { executableName } from '../../toolchains/tool-versions.ts';
import { type ReleaseCache, unpackOnce } from './unpack.ts';

/** llama.cpp's tools as somebody else built them. */
export interface ReleasedTools {
  folder: string;
  /** The way from there to the folder that has the tools. */
  bin: string[];
  tools: LlamaTool[];
}

/** As in `llama-b9222/build/bin`. */
const DEEPEST_TOOLS = 3;

/** Fetches and unpacks an archive for a host of this `os`, or says what is wrong with it. */
export async function openRelease(
  archive: Model,
  { os, ...store }: ReleaseCache & { os: string },
): Promise<ReleasedTools | { problem: string }> {
  try {
    const release = await findTools(await unpackOnce(archive, store), os);
    const names = LLAMA_TOOLS.map((tool) => executableName(tool, os));
    return release ?? { problem: `${archive.source} has no ${listed(names, 'or')}.` };
  } catch (error) {
    store.signal.throwIfAborted();
    const why = error instanceof WrongChecksum ? `its ${error.message}` : causeOf(error);
    return { problem: `${archive.source} can't be used: ${why}.` };
  }
}

async function findTools(folder: string, os: string): Promise<ReleasedTools | null> {
  const ways: string[][] = [[]];
  for (const bin of ways) {
    const entries = await readdir(join(folder, ...bin), { withFileTypes: true });
    const names = entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name);
    const tools = LLAMA_TOOLS.filter((tool) => names.includes(executableName(tool, os)));
    if (tools.length > 0) return { folder, bin, tools };
    const deeper = bin.length < DEEPEST_TOOLS ? entries.filter((it) => it.isDirectory()) : [];
    ways.push(...deeper.map(({ name }) => [...bin, name]));
  }
  return null;
}
