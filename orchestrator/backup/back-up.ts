import { existsSync } from 'node:fs';
import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type pg from 'pg';
import { pino } from 'pino';
import { InputError, LabError, messageOf } from '../../core/errors.ts';
import type { FileStore } from '../files/file-store.ts';
import { git } from '../mirrors/git.ts';
import { MIRRORS_FOLDER } from '../mirrors/mirrors.ts';
import { NEEDS_BUCKET } from '../storage/bucket-checks.ts';
import { openStorage, type StorageSettings } from '../storage/open-storage.ts';
import { holdLock } from '../store/advisory-locks.ts';
import { BUNDLES_FOLDER } from '../store/bundles.ts';
import { withConnection } from '../store/connection.ts';
import { type Database, withDatabase } from '../store/database.ts';
import { logKey } from '../store/logs.ts';
import { appliedMigrations } from '../store/migrations.ts';
import { type ArchiveMember, membersOf, type StreamedMember, writeArchive } from './archive.ts';
import {
  type BackupManifest,
  FORMAT,
  LAB_FOLDERS,
  MANIFEST_FILE,
  TABLES_FOLDER,
} from './manifest.ts';
import { dumpTables, hasRows, listTables } from './tables.ts';

interface BackupOptions extends StorageSettings {
  version: string;
  /** An empty folder, with room for the tables and the mirrors. */
  scratch: string;
  signal: AbortSignal;
}

/**
 * Archives a lab, which may be at work. The tables are of one moment. The files are read after it
 * while retention waits, so they hold all that the tables name.
 */
export function backUp(options: BackupOptions, file: string): Promise<BackupManifest> {
  return withConnection(options.databaseUrl, async (client) => {
    await holdLock(client, 'retention');
    try {
      const manifest = await dumpDatabase(client, options);
      await archiveFiles(options, manifest, file);
      return manifest;
    } catch (error) {
      options.signal.throwIfAborted();
      if (error instanceof InputError) throw error;
      throw new LabError(`Could not write the backup: ${messageOf(error)}`);
    }
  });
}

async function dumpDatabase(client: pg.Client, options: BackupOptions): Promise<BackupManifest> {
  const { version, scratch, signal } = options;
  await client.query('BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY');
  await checkStorage(client, options);
  const createdAt = new Date().toISOString();
  const migrations = await appliedMigrations(client);
  const tables = await dumpTables(client, join(scratch, TABLES_FOLDER), signal);
  await client.query('COMMIT');
  return { format: FORMAT, version, createdAt, migrations, tables };
}

async function checkStorage(
  client: pg.Client,
  { dataFolder, bucket }: StorageSettings,
): Promise<void> {
  const tables = (await listTables(client)).map(({ name }) => name);
  if (!tables.includes('Run')) {
    throw new InputError(`The database "${client.database}" holds no lab.`);
  }
  if (tables.includes('BucketClaim') && (await hasRows(client, 'BucketClaim'))) {
    if (!bucket) throw new InputError(NEEDS_BUCKET);
  } else if (bucket) {
    throw new InputError('This lab keeps its files in its data folder. Unset VKLAB_S3_URL.');
  } else if ((await hasRows(client, 'Run')) && !existsSync(join(dataFolder, MIRRORS_FOLDER))) {
    throw new InputError(`${dataFolder} lacks this lab's source and logs. Set VKLAB_DATA_DIR.`);
  }
}

async function archiveFiles(
  options: BackupOptions,
  manifest: BackupManifest,
  file: string,
): Promise<void> {
  const { bucket, scratch, signal } = options;
  await writeFile(join(scratch, MANIFEST_FILE), JSON.stringify(manifest, null, 2));
  const inPlace = await (bucket ? gatherFromBucket(options) : gatherFromFolder(options));
  await writeArchive([...(await membersOf(scratch)), ...inPlace], file, signal);
}

/** Copies the mirrors to the scratch folder, and names the files that can be read where they are. */
async function gatherFromFolder({
  dataFolder,
  scratch,
  signal,
}: BackupOptions): Promise<ArchiveMember[]> {
  await cloneMirrors(join(dataFolder, MIRRORS_FOLDER), join(scratch, MIRRORS_FOLDER), signal);
  const inPlace = LAB_FOLDERS.filter((name) => name !== MIRRORS_FOLDER);
  return (await Promise.all(inPlace.map((name) => membersOf(dataFolder, name)))).flat();
}

/** A fetch may repack a mirror at any time, so only git can take a whole copy. */
async function cloneMirrors(from: string, to: string, cancelSignal: AbortSignal): Promise<void> {
  const clone = ['clone', '--quiet', '--mirror', '--no-local', '--template='];
  for (const name of existsSync(from) ? await readdir(from) : []) {
    await git('git', [...clone, join(from, name), join(to, name)], { cancelSignal });
    await git('git', ['config', '--remove-section', 'remote.origin'], { cwd: join(to, name) });
  }
}

/** Makes the mirrors in the scratch folder, as a new replica would, and names the other files. */
function gatherFromBucket(options: BackupOptions): Promise<StreamedMember[]> {
  const log = pino({ enabled: false });
  return withDatabase(options.databaseUrl, log, async (db) => {
    const inScratch = { ...options, dataFolder: options.scratch };
    const { files, mirrors, close } = await openStorage(db, inScratch, log);
    await mirrors.openShared().finally(close);
    return [...(await logsIn(files, db)), ...(await bundlesIn(files))];
  });
}

async function logsIn(files: FileStore, db: Database): Promise<StreamedMember[]> {
  const attempts = await db.attempt.findMany({
    where: { logBytes: { gt: 0 } },
    select: { id: true, logBytes: true, startedAt: true },
  });
  return attempts.map(({ id, logBytes: size, startedAt: mtime }) => {
    const name = logKey({ id });
    return { name, size, mtime, read: () => files.readRange(name, 0, size) };
  });
}

async function bundlesIn(files: FileStore): Promise<StreamedMember[]> {
  const bundles = await files.list(BUNDLES_FOLDER);
  return [...bundles].map(([sha256, { bytes: size, writtenAt: mtime }]) => {
    const name = `${BUNDLES_FOLDER}/${sha256}`;
    async function* read(): AsyncGenerator<Buffer> {
      yield* (await files.get(name)) ?? [];
    }
    return { name, size, mtime, read };
  });
}
