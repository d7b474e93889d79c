import { mkdir, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { vi } from 'vitest';
import { lockFolder } from '../../cli/folder-lock.ts';
import { dataFolder } from '../../cli/installation.ts';
import { setUpMachine } from '../../cli/setup/install-requirements.ts';

const SET_UP_MINUTES = 10;

/**
 * Gives a new data folder Mesa and its shims, so that an agent on it offers the compile-only
 * devices. They are set up once, in the folder that `npm test` keeps. That takes over a minute.
 */
export async function addCompileDevices(folder: string) {
  const shared = join(dataFolder(process.env), 'compile-devices');
  const unlock = await vi.waitFor(() => lockFolder(shared, 'test'), {
    timeout: SET_UP_MINUTES * 60_000,
    interval: 1000,
  });
  await setUpMachine({ dataFolder: shared, purpose: 'compile' }).finally(unlock);
  await mkdir(folder, { recursive: true });
  await symlink(join(shared, 'tools'), join(folder, 'tools'));
}
