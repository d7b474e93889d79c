import { createReadStream, existsSync } from 'node:fs';
import { chmod, readdir, readFile, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { pino } from 'pino';
import { InputError, LabError, messageOf } from '../../core/errors.ts';
import { Bucket } from '../files/bucket.ts';
import { failAsCommand } from '../files/bucket-errors.ts';
import { BLOCK_BYTES, BucketStore } from '../files/bucket-store.ts';
import type { FileStore } from '../files/file-store.ts';
import { FolderStore } from '../files/folder-store.ts';
import { gitIn } from '../mirrors/git.ts';
import { storePack } from '../mirrors/journal.ts';
import { MIRRORS_FOLDER, repositoryIn } from '../mirrors/mirrors.ts';
import { listPins, packPins } from '../mirrors/pins.ts';
import { claimBucket, ownerMarkOf } from '../storage/bucket-checks.ts';
import type { StorageSettings } from '../storage/open-storage.ts';
import { BUNDLES_FOLDER } from '../store/bundles.ts';
import { withConnection } from '../store/connection.ts';
import { withDatabase } from '../store/database.ts';
import type { Prisma } from '../store/generated/client.ts';
import { LOGS_FOLDER } from '../store/logs.ts';
import { migrate, migrationsIn } from '../store/migrations.ts';
import { readArchive } from './archive.ts';
import {
  type BackupManifest,
  FORMAT,
  LAB_FOLDERS,
  MANIFEST_FILE,
  manifestSchema,
  originSchema,
  TABLES_FOLDER,
  TOKENS_FOLDER,
} from './manifest.ts';
import { findTableWithRows, loadTables } from './tables.ts';

interface RestoreOptions extends StorageSettings {
  /** The folder of Prisma's migrations. */
  migrations: string;
  /** An empty folder on the data folder's file system. */
  scratch: string;
  signal: AbortSignal;
}

/** Fills an empty database, data folder and bucket. None changes until all of the archive is read. */
export async function restore(file: string, options: RestoreOptions): Promise<BackupManifest> {
  const { databaseUrl, dataFolder, migrations, scratch, signal } = options;
  const bucket = options.bucket && new Bucket(options.bucket);
  await checkEmpty(options, bucket);
  const names = [MANIFEST_FILE, TABLES_FOLDER, ...LAB_FOLDERS];
  await readArchive(file, { folder: scratch, names }, signal);
  const manifest = await readManifest(file, options);
  const adoptFiles = bucket && (await uploadFiles(bucket, scratch, signal).catch(failAsCommand));

  // The rows fit the schema of their day, and the later migrations then carry them forward.
  await migrate(databaseUrl, migrations, manifest.migrations);
  await withConnection(databaseUrl, async (client) => {
    await client.query('BEGIN');
    await loadTables(client, join(scratch, TABLES_FOLDER), manifest.tables, signal);
    await moveFolders(bucket ? [TOKENS_FOLDER] : LAB_FOLDERS, scratch, dataFolder);
    await client.query('COMMIT');
  });
  await migrate(databaseUrl, migrations);
  await adoptFiles?.(databaseUrl).catch(failAsCommand);
  return manifest;
}

async function moveFolders(names: string[], from: string, to: string): Promise<void> {
  for (const name of names.filter((each) => existsSync(join(from, each)))) {
    await chmod(join(from, name), 0o700);
    await rename(join(from, name), join(to, name)).catch((error: unknown) => {
      throw new LabError(`Could not put ${name} in ${to}: ${messageOf(error)}`);
    });
  }
}

async function checkEmpty(
  { databaseUrl, dataFolder }: StorageSettings,
  bucket?: Bucket,
): Promise<void> {
  if (bucket && (await ownerMarkOf(bucket))) {
    throw new InputError(
      'The bucket at VKLAB_S3_URL is not empty: it holds a lab, and a restore overwrites nothing. Make a new one.',
    );
  }
  for (const folder of LAB_FOLDERS.map((name) => join(dataFolder, name))) {
    if (!existsSync(folder) || (await readdir(folder)).length === 0) continue;
    throw new InputError(
      `${folder} is not empty, and a restore overwrites nothing. Set VKLAB_DATA_DIR to a new folder.`,
    );
  }
  await withConnection(databaseUrl, async (client) => {
    const table = await findTableWithRows(client);
    if (!table) return;
    throw new InputError(
      `The database "${client.database}" is not empty: its table ${table} has rows, and a restore overwrites nothing. Make a new one, and start no lab on it first.`,
    );
  });
}

async function readManifest(file: string, options: RestoreOptions): Promise<BackupManifest> {
  const content: unknown = await readFile(join(options.scratch, MANIFEST_FILE), 'utf8')
    .then(JSON.parse)
    .catch(() => null);
  const origin = originSchema.safeParse(content).data;
  const manifest = manifestSchema.safeParse(content).data;
  const known = await migrationsIn(options.migrations);
  const hasLaterTables = manifest?.migrations.some((name) => !known.includes(name));
  if (origin && (origin.format > FORMAT || hasLaterTables)) {
    throw new InputError(
      `${file} was made by a newer vklab (${origin.version}). Install that or a later one to restore it.`,
    );
  }
  if (manifest) return manifest;
  throw new InputError(`${file} is not a backup of vklab: it has no readable ${MANIFEST_FILE}.`);
}

/**
 * Uploads the files of an unpacked backup. The function that it gives makes them a database's.
 * Until then the bucket is no lab's, so a restore that fails can be repeated.
 */
async function uploadFiles(
  bucket: Bucket,
  folder: string,
  signal: AbortSignal,
): Promise<(databaseUrl: string) => Promise<void>> {
  const files = new BucketStore(bucket, folder);
  async function* namesIn(part: string): AsyncGenerator<string> {
    for (const name of (await new FolderStore(folder).list(part)).keys()) {
      signal.throwIfAborted();
      yield name;
    }
  }
  for await (const name of namesIn(LOGS_FOLDER)) {
    await uploadLog(files, `${LOGS_FOLDER}/${name}`, folder);
  }
  for await (const name of namesIn(BUNDLES_FOLDER)) {
    const key = `${BUNDLES_FOLDER}/${name}`;
    await files.put(key, createReadStream(join(folder, key)));
  }
  const journal: Prisma.MirrorChangeCreateManyInput[] = [];
  for await (const name of namesIn(MIRRORS_FOLDER)) {
    const git = gitIn(join(folder, MIRRORS_FOLDER, name));
    const pinned = await listPins(git);
    const pack = await storePack(files, packPins(git, pinned));
    journal.push({ repositoryName: repositoryIn(name), number: 1, pack, pinned, isWhole: true });
  }
  return (databaseUrl) =>
    withDatabase(databaseUrl, pino({ enabled: false }), async (db) => {
      await db.mirrorChange.createMany({ data: journal });
      await claimBucket(db, bucket);
    });
}

async function uploadLog(files: FileStore, key: string, folder: string): Promise<void> {
  let offset = 0;
  for await (const block of createReadStream(join(folder, key), { highWaterMark: BLOCK_BYTES })) {
    await files.writeRange(key, offset, block);
    offset += block.length;
  }
}
