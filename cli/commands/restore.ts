import { statSync } from 'node:fs';
import type { Command } from 'commander';
import { InputError } from '../../core/errors.ts';
import type { BackupManifest } from '../../orchestrator/backup/manifest.ts';
import { restore } from '../../orchestrator/backup/restore.ts';
import { readSettings } from '../../orchestrator/settings.ts';
import { lockFolder } from '../folder-lock.ts';
import { dataFolder, installation } from '../installation.ts';
import { interruption } from '../interruption.ts';
import { describeContents, withPrivateDatabase, withScratchIn } from '../lab/backups.ts';

const EXAMPLES = `
The data folder and the database must hold no lab. Without DATABASE_URL, a private PostgreSQL is
made in the data folder. With VKLAB_S3_URL, the logs, bundles and source go to that bucket. Tokens
and enrolled agents work as before.

Examples:
  VKLAB_DATA_DIR=/srv/lab vklab restore lab.tar.gz
  VKLAB_DATA_DIR=/srv/lab DATABASE_URL=postgresql://lab@db/lab vklab restore lab.tar.gz`;

export function define(command: Command): void {
  command.argument('<file>', 'what "vklab backup" wrote').addHelpText('after', EXAMPLES);
  command.action(restoreFrom);
}

async function restoreFrom(file: string): Promise<void> {
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found || found.isDirectory()) throw new InputError(`There is no file ${file}.`);
  const { databaseUrl: given, bucket } = readSettings(process.env);
  const folder = dataFolder(process.env);
  const options = {
    dataFolder: folder,
    bucket,
    migrations: installation.migrations,
    signal: interruption(),
  };
  await lockFolder(folder, 'lab');

  const into = (databaseUrl: string): Promise<BackupManifest> =>
    withScratchIn(folder, (scratch) => restore(file, { ...options, databaseUrl, scratch }));
  const manifest = await (given ? into(given) : withPrivateDatabase(folder, into));
  const home = bucket ? `${folder} and the bucket` : folder;
  console.log(`Restored ${describeContents(manifest)}, as of ${manifest.createdAt}, to ${home}.`);
  console.log('Start the lab with the same settings: "vklab serve" or "vklab up".');
}
