import { existsSync } from 'node:fs';
import { mkdir, rename, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Command } from 'commander';
import { InputError } from '../../core/errors.ts';
import { size } from '../../core/text-format.ts';
import { backUp } from '../../orchestrator/backup/back-up.ts';
import { readSettings } from '../../orchestrator/settings.ts';
import {
  findPrivatePostgres,
  hasPrivatePostgres,
} from '../../orchestrator/store/private-postgres.ts';
import { tryLockFolder } from '../folder-lock.ts';
import { dataFolder, version } from '../installation.ts';
import { interruption } from '../interruption.ts';
import {
  describeContents,
  postgresIn,
  withPrivateDatabase,
  withScratchIn,
} from '../lab/backups.ts';

const EXAMPLES = `
Run it on the orchestrator's machine, as its user and with its VKLAB_DATA_DIR, DATABASE_URL and
any VKLAB_S3_ settings. The lab may be up or down. The archive holds the lab's secrets, so only you
can read it.

Examples:
  vklab backup lab.tar.gz
  DATABASE_URL=postgresql://lab@db/lab vklab backup /backups/$(date +%F).tar.gz`;

export function define(command: Command): void {
  command.argument('<file>', 'the .tar.gz to make').addHelpText('after', EXAMPLES).action(backup);
}

async function backup(file: string): Promise<void> {
  if (existsSync(file)) throw new InputError(`${file} exists already. Name a new file.`);
  const { bucket } = readSettings(process.env);
  const lab = {
    dataFolder: dataFolder(process.env),
    bucket,
    version: version(),
    signal: interruption(),
  };
  const manifest = await withScratchIn(dirname(resolve(file)), (folder) =>
    withDatabase(lab.dataFolder, async (databaseUrl) => {
      const [scratch, unfinished] = [join(folder, 'parts'), join(folder, 'archive')];
      await mkdir(scratch);
      const written = await backUp({ ...lab, databaseUrl, scratch }, unfinished);
      await rename(unfinished, file);
      return written;
    }),
  );
  console.log(`Wrote ${file} (${size((await stat(file)).size)}): ${describeContents(manifest)}.`);
}

/** Without DATABASE_URL it uses the running lab's private PostgreSQL, or starts that for the backup. */
async function withDatabase<T>(folder: string, work: (url: string) => Promise<T>): Promise<T> {
  const { databaseUrl } = readSettings(process.env);
  if (databaseUrl) return work(databaseUrl);
  const advice = 'Set VKLAB_DATA_DIR and DATABASE_URL as the lab has them.';
  if (!hasPrivatePostgres(postgresIn(folder))) {
    throw new InputError(`${folder} holds no database. ${advice}`);
  }
  if (tryLockFolder(folder)) return withPrivateDatabase(folder, work);
  const url = await findPrivatePostgres(postgresIn(folder));
  if (url) return work(url);
  throw new InputError(`The lab in ${folder} is not using the database there. ${advice}`);
}
