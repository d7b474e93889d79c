import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileProblemOf, InputError } from '../../core/errors.ts';
import { count } from '../../core/text-format.ts';
import { makeTemporaryFolder } from '../../filesystem/temporary-folders.ts';
import type { BackupManifest } from '../../orchestrator/backup/manifest.ts';
import { startPrivatePostgres } from '../../orchestrator/store/private-postgres.ts';

export const postgresIn = (dataFolder: string): string => join(dataFolder, 'postgres');

/** Serves the data folder's own cluster for as long as `work` takes. The caller holds its lock. */
export async function withPrivateDatabase<T>(
  dataFolder: string,
  work: (url: string) => Promise<T>,
): Promise<T> {
  const { url, stop } = await startPrivatePostgres(postgresIn(dataFolder));
  return work(url).finally(stop);
}

/** Lends a private folder inside `parent`, from which a rename puts the finished work in place. */
export async function withScratchIn<T>(
  parent: string,
  work: (scratch: string) => Promise<T>,
): Promise<T> {
  const scratch = await makeTemporaryFolder('unfinished', parent).catch((error: unknown) => {
    throw new InputError(`Cannot write in ${parent}: ${fileProblemOf(error)}`);
  });
  return work(scratch).finally(() => rm(scratch, { recursive: true, force: true }));
}

/** Such as `1,204 runs and 6 agents`. */
export function describeContents({ tables }: BackupManifest): string {
  const rowsOf = (table: string): number => tables.find(({ name }) => name === table)?.rows ?? 0;
  return `${count(rowsOf('Run'), 'run')} and ${count(rowsOf('Agent'), 'agent')}`;
}
