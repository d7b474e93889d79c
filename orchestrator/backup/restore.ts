import { existsSync } from 'node:fs';
import { chmod, readdir, readFile, rename } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError, LabError, messageOf } from '../../core/errors.ts';
import { Bucket } from '../files/bucket.ts';
import { failAsCommand } from '../files/bucket-errors.ts';
import { markIn } from '../storage/bucket-ownership.ts';
import { withConnection } from '../store/connection.ts';
import { migrate, migrationsIn } from '../store/migrations.ts';
import { readArchive } from './archive.ts';
import {
  FORMAT,
  type Home,
  LAB_FOLDERS,
  MANIFEST_FILE,
  type Manifest,
  manifestSchema,
  originSchema,
  TABLES_FOLDER,
  TOKENS_FOLDER,
} from './manifest.ts';
import { findTableWithRows, loadTables } from './tables.ts';
import { uploadFiles } from './to-bucket.ts';

export interface RestoreOptions extends Home {
  /** The folder of Prisma's migrations. */
  migrations: string;
  /** An empty folder on the data folder's file system. */
  scratch: string;
  signal: AbortSignal;
}

/** Fills an empty database, data folder and bucket. None changes until all of the archive is read. */
export async function restore(file: string, options: RestoreOptions): Promise<Manifest> {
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

async function checkEmpty({ databaseUrl, dataFolder }: Home, bucket?: Bucket): Promise<void> {
  if (bucket && (await markIn(bucket))) {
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

async function readManifest(file: string, options: RestoreOptions): Promise<Manifest> {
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
