import { pino } from 'pino';
import type { FileStore } from '../files/file-store.ts';
import { openStorage } from '../storage/open-storage.ts';
import { BUNDLES_FOLDER } from '../store/bundles.ts';
import { type Database, withDatabase } from '../store/database.ts';
import { logKey } from '../store/logs.ts';
import type { StreamedMember } from './archive.ts';
import type { Home } from './manifest.ts';

/** Makes the mirrors in the scratch folder, as a new replica would, and names the other files. */
export function gatherFromBucket(home: Home & { scratch: string }): Promise<StreamedMember[]> {
  const log = pino({ enabled: false });
  return withDatabase(home.databaseUrl, log, async (db) => {
    const place = { ...home, dataFolder: home.scratch };
    const { files, mirrors, close } = await openStorage(db, place, log);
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
