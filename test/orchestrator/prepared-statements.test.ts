import { pino } from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { openDatabase } from '../../orchestrator/store/database.ts';
import { Prisma } from '../../orchestrator/store/generated/client.ts';
import { freshDatabase } from '../support/services.ts';

/** A transaction keeps to one connection, and statements are a connection's own. */
async function onOneConnection(work) {
  const db = openDatabase(await freshDatabase(), pino({ enabled: false }));
  onTestFinished(() => db.$disconnect());
  return db.$transaction(work);
}

test('a connection keeps the queries that come again, but not one for each length of a list', async () => {
  const kept = await onOneConnection(async (tx) => {
    for (let length = 1; length <= 200; length++) {
      await tx.$queryRaw`SELECT 1 WHERE 0 IN (${Prisma.join(Array(length).fill(length))})`;
    }
    return tx.$queryRaw`SELECT name FROM pg_prepared_statements`;
  });

  expect(kept.length).toBeGreaterThan(1);
  expect(kept.length).toBeLessThan(50);
});

test.each(['*', 'things.*'])('SELECT %s outlives a migration that adds a column', async (all) => {
  const rows = await onOneConnection(async (tx) => {
    const read = () => tx.$queryRawUnsafe(`SELECT ${all} FROM things`);
    await tx.$executeRaw`CREATE TABLE things AS SELECT 1 AS old`;
    await read();
    await tx.$executeRaw`ALTER TABLE things ADD COLUMN new int DEFAULT 2`;
    return read();
  });

  expect(rows).toEqual([{ old: 1, new: 2 }]);
});
