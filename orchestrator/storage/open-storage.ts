import { join } from 'node:path';
import type { Logger } from 'pino';
import { Bucket } from '../files/bucket.ts';
import type { BucketSettings } from '../files/bucket-settings.ts';
import { BucketStore } from '../files/bucket-store.ts';
import type { FileStore } from '../files/file-store.ts';
import { FolderStore } from '../files/folder-store.ts';
import { MirrorJournal } from '../mirrors/journal.ts';
import { MIRRORS_FOLDER, Mirrors, mirrorNameOf } from '../mirrors/mirrors.ts';
import { AdvisoryLocks } from '../store/advisory-locks.ts';
import type { Database } from '../store/database.ts';
import { checkStoreOwner } from './bucket-checks.ts';

/** All that a lab keeps outside its database. */
interface LabStorage {
  files: FileStore;
  mirrors: Mirrors;
  close: () => Promise<void>;
}

/** Where a lab's data is. */
export interface StorageSettings {
  databaseUrl: string;
  dataFolder: string;
  bucket?: BucketSettings;
}

/** With a bucket, the data folder holds nothing that can't be fetched again. */
export async function openStorage(
  db: Database,
  settings: StorageSettings,
  log: Logger,
): Promise<LabStorage> {
  const { databaseUrl, dataFolder } = settings;
  const folder = join(dataFolder, MIRRORS_FOLDER);
  const nameOf = (repository: string): Promise<string> => mirrorNameOf(db, repository);
  const bucket = settings.bucket ? new Bucket(settings.bucket) : null;
  await checkStoreOwner(db, bucket);
  if (!bucket) {
    const files = new FolderStore(dataFolder);
    return { files, mirrors: new Mirrors(folder, undefined, nameOf), close: async () => {} };
  }
  const files = new BucketStore(bucket, dataFolder);
  // A pool of its own, since a step that holds one of the lab's locks may wait for one of these.
  const locks = new AdvisoryLocks(databaseUrl, log);
  const mirrors = new Mirrors(folder, new MirrorJournal(db, files, locks), nameOf);
  return { files, mirrors, close: () => locks.close() };
}
