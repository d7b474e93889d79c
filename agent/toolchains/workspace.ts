import { readFile, writeFile } from 'node:fs/promises';
import { join, resolve, sep } from 'node:path';
import { touch } from '../cache/lru-folders.ts';
import type { Transport } from '../transports/transport.ts';

/** A source folder and its build folder, kept so that the next tree rebuilds only what differs. */
export interface Workspace {
  folder: string;
  source: string;
  build: string;
  bin: string;
}

/** A workspace, and the way to run tools in it. */
export interface BuildEnvironment {
  workspace: Workspace;
  /** The paths at which those tools see it, which differ in a sandbox. */
  seenAs: Workspace;
  transport: Transport;
}

export function workspaceAt(folder: string): Workspace {
  const build = join(folder, 'build');
  return { folder, source: join(folder, 'source'), build, bin: join(build, 'bin') };
}

/** CMake's paths have forward slashes on Windows too, and it takes a backslash for an escape. */
export function asCmakeWrites(path: string): string {
  return path.replaceAll(sep, '/');
}

/**
 * Older ggml's generator succeeds without a shader that failed, and only linking fails. Ninja would
 * then take that step for done, and a later build would show the linker's error but not its cause.
 */
export async function compileAgainNextTime(
  { source }: Workspace,
  shaders: Set<string>,
): Promise<void> {
  const files = [...shaders].map((shader) => resolve(source, shader));
  await Promise.allSettled(files.filter((file) => file.startsWith(source + sep)).map(touch));
}

/** The tree that was last built here to the end, as `recordBuilt` was told. */
export function builtTree({ folder }: Workspace): Promise<string> {
  return readFile(join(folder, 'built'), 'utf8').catch(() => '');
}

export function recordBuilt({ folder }: Workspace, tree: string): Promise<void> {
  return writeFile(join(folder, 'built'), tree);
}
