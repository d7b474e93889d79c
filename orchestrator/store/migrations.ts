import { createHash, randomUUID } from 'node:crypto';
import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import pg from 'pg';
import { LabError, messageOf } from '../../core/errors.ts';
import { CONNECT_TIMEOUT_MS } from './database.ts';

// The lock and the table are those of `prisma migrate`, which needs an engine that it downloads.
const PRISMA_LOCK = 72_707_369;

const CREATE_LEDGER = `
  CREATE TABLE IF NOT EXISTS _prisma_migrations (
    id varchar(36) PRIMARY KEY,
    checksum varchar(64) NOT NULL,
    finished_at timestamptz,
    migration_name varchar(255) NOT NULL,
    logs text,
    rolled_back_at timestamptz,
    started_at timestamptz NOT NULL DEFAULT now(),
    applied_steps_count integer NOT NULL DEFAULT 0
  )`;
const LIST_APPLIED = 'SELECT migration_name FROM _prisma_migrations WHERE finished_at IS NOT NULL';
const RECORD = `
  INSERT INTO _prisma_migrations (id, checksum, migration_name, finished_at, applied_steps_count)
  VALUES ($1, $2, $3, now(), 1)`;

/** Applies the migrations in `folder` that the database lacks, each wholly or not at all. */
export async function migrate(url: string, folder: string): Promise<void> {
  const client = new pg.Client({
    connectionString: url,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
  });
  // A lost connection also fails the next query, which reports it.
  client.on('error', () => {});
  try {
    await client.connect();
    await applyMissing(client, folder);
  } catch (error) {
    const reason = messageOf(error) || (error as NodeJS.ErrnoException).code;
    throw new LabError(`Cannot use the database at ${client.host}:${client.port}: ${reason}`);
  } finally {
    // This also frees the lock and rolls back a failed migration.
    await client.end();
  }
}

async function applyMissing(client: pg.Client, folder: string): Promise<void> {
  await client.query('SELECT pg_advisory_lock($1)', [PRISMA_LOCK]);
  await client.query(CREATE_LEDGER);
  const entries = await readdir(folder, { withFileTypes: true });
  const names = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  const { rows } = await client.query<{ migration_name: string }>(LIST_APPLIED);
  const applied = rows.map((row) => row.migration_name);
  const foreign = applied.find((name) => !names.includes(name));
  if (foreign) throw new Error(`a newer vklab or another program has migrated it (${foreign})`);

  for (const name of names.filter((each) => !applied.includes(each)).sort()) {
    const sql = await readFile(join(folder, name, 'migration.sql'), 'utf8');
    const checksum = createHash('sha256').update(sql).digest('hex');
    await client.query('BEGIN');
    await client.query(sql);
    await client.query(RECORD, [randomUUID(), checksum, name]);
    await client.query('COMMIT');
  }
}
