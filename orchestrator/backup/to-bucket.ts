import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import type { Bucket } from '../files/bucket.ts';
import { BLOCK_BYTES, BucketStore } from '../files/bucket-store.ts';
import type { FileStore } from '../files/file-store.ts';
import { FolderStore } from '../files/folder-store.ts';
import { gitIn } from '../mirrors/git.ts';
import { storePack } from '../mirrors/journal.ts';
import { MIRRORS_FOLDER, repositoryIn } from '../mirrors/mirrors.ts';
import { listPins, packPins } from '../mirrors/pins.ts';
import { markAsOne } from '../storage/bucket-ownership.ts';
import { BUNDLES_FOLDER } from '../store/bundles.ts';
import { withDatabase } from '../store/database.ts';
import type { Prisma } from '../store/generated/client.ts';
import { LOGS_FOLDER } from '../store/logs.ts';

/**
 * Uploads the files of an unpacked backup. The function that it gives makes them a database's.
 * Until then the bucket is no lab's, so a restore that fails can be repeated.
 */
export async function uploadFiles(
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
      await markAsOne(db, bucket);
    });
}

async function uploadLog(files: FileStore, key: string, folder: string): Promise<void> {
  let offset = 0;
  for await (const block of createReadStream(join(folder, key), { highWaterMark: BLOCK_BYTES })) {
    await files.writeRange(key, offset, block);
    offset += block.length;
  }
}
