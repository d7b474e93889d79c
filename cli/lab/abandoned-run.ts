import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { readIfPresent } from '../../orchestrator/store/files.ts';
import type { LabClient } from '../client/lab-client.ts';

// A command that embeds a lab is its run's only reader. If that command is killed, the run stays
// in the database, and would hold up the next lab for as long as it takes, with nobody to see it.

const noteFile = (dataFolder: string): string => join(dataFolder, 'owned-run');

export function noteOwnedRun(dataFolder: string, id: string): Promise<void> {
  return writeFile(noteFile(dataFolder), id);
}

export function forgetOwnedRun(dataFolder: string): Promise<void> {
  return rm(noteFile(dataFolder), { force: true });
}

/** Cancels the run of the last command that embedded a lab here, and its bisections. */
export async function cancelAbandonedRun(dataFolder: string, lab: LabClient): Promise<void> {
  const id = await readIfPresent(noteFile(dataFolder));
  if (!id) return;
  await Promise.all([
    lab.call('POST /api/runs/:id/cancel', { id }),
    lab.cancelBisectionsOf(id),
  ]).catch((error: unknown) => {
    // It has ended, or was in another database.
    if (!(error instanceof InputError)) throw error;
  });
  await forgetOwnedRun(dataFolder);
}
