import { readdir } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeAbandonedIn } from '../../filesystem/temporary-folders.ts';
import { toolSafePath } from '../../filesystem/tool-safe-path.ts';
import { dataFolder } from '../installation.ts';

/** The folder that holds all that this machine's agent keeps. */
export function agentFolder(env: NodeJS.ProcessEnv): string {
  return join(toolSafePath(dataFolder(env)), 'agent');
}

export function modelsFolder(env: NodeJS.ProcessEnv): string {
  return join(agentFolder(env), 'models');
}

/** In the data folder. A temporary folder lies in one of these, or one level further down. */
const WORK_PLACES = ['agent', 'tools', 'clones', 'repositories'];

/** Removes the temporary folders that killed processes have left on this machine. */
export async function removeAbandonedFolders(env: NodeJS.ProcessEnv): Promise<void> {
  const data = dataFolder(env);
  const places = WORK_PLACES.map((name) => join(data, name));
  const below = places.map(async (place) =>
    (await readdir(place).catch(() => [])).map((name) => join(place, name)),
  );
  const all = [tmpdir(), data, ...places, ...(await Promise.all(below)).flat()];
  await Promise.all(all.map(removeAbandonedIn));
}
