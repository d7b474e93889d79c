import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileProblemOf, InputError } from '../../core/errors.ts';
import { type OwnerSettings, parseOwnerSettings } from '../../core/owner/settings.ts';
import { decodeText } from '../../filesystem/text-decoding.ts';
import { dataFolder } from '../installation.ts';
import { agentFolder } from './folders.ts';

/** Notepad adds `.txt`, and Explorer then hides it. */
const LOOK_ALIKE = /^owner\.ya?ml(\.txt)?$/i;

/** Reads the file that `VKLAB_OWNER_FILE` names, or else the data folder's, if it has one. */
export async function readOwnerSettings(env: NodeJS.ProcessEnv): Promise<OwnerSettings> {
  const named = env.VKLAB_OWNER_FILE?.trim();
  const file = named || join(dataFolder(env), 'owner.yml');
  if (!named && !existsSync(file)) {
    await refuseLookAlikes(file, [dataFolder(env), agentFolder(env)]);
    return parseOwnerSettings(file, '');
  }
  const content = await readFile(file).catch((error: unknown) => {
    throw new InputError(`Cannot read the owner's settings in ${file}: ${fileProblemOf(error)}`);
  });
  return parseOwnerSettings(file, decodeText(content));
}

/** The agent would otherwise work without any of the limits that its owner believes to be set. */
async function refuseLookAlikes(file: string, folders: string[]): Promise<void> {
  for (const folder of folders) {
    const name = (await readdir(folder).catch(() => [])).find((it) => LOOK_ALIKE.test(it));
    if (name) throw new InputError(`${join(folder, name)} is not read. Move it to ${file}.`);
  }
}
