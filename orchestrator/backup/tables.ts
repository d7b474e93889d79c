import { createReadStream, createWriteStream } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import pg from 'pg';
import copy from 'pg-copy-streams';
import { PIECE_BYTES } from './archive.ts';
import { BUCKET_TABLES, type DumpedTable } from './manifest.ts';

// Rows travel in COPY's text format, and the schema as the names of its migrations. Unlike pg_dump,
// that needs no program to match the server's version, and leaves no SQL in an archive.

const TABLES = `
  SELECT table_name AS name, array_agg(column_name::text ORDER BY ordinal_position) AS columns
  FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
  WHERE table_schema = current_schema() AND table_type = 'BASE TABLE'
    AND table_name <> '_prisma_migrations'
  GROUP BY table_name ORDER BY table_name`;

const FOREIGN_KEYS = `
  SELECT
    format('ALTER TABLE %s DROP CONSTRAINT %I', conrelid::regclass, conname) AS drop,
    format('ALTER TABLE %s ADD CONSTRAINT %I ', conrelid::regclass, conname)
      || pg_get_constraintdef(oid) AS add
  FROM pg_constraint
  WHERE contype = 'f' AND connamespace = quote_ident(current_schema())::regnamespace`;

const COUNTERS = `
  SELECT format(
    'SELECT setval(pg_get_serial_sequence(%L, %L), max(%2$I)) FROM %1$s',
    quote_ident(table_name), column_name) AS advance
  FROM information_schema.columns
  WHERE table_schema = current_schema() AND column_default LIKE 'nextval(%'`;

const IN_PIECES = { highWaterMark: PIECE_BYTES };

const PORTABLE_TEXT = 'SET datestyle = ISO; SET extra_float_digits = 3; SET statement_timeout = 0';

type Shape = Omit<DumpedTable, 'rows'>;

const quoted = pg.escapeIdentifier;
const columnsOf = ({ name, columns }: Shape): string =>
  `${quoted(name)} (${columns.map(quoted).join(', ')})`;

export async function listTables(client: pg.Client): Promise<Shape[]> {
  return (await client.query<Shape>(TABLES)).rows;
}

export async function hasRows(client: pg.Client, table: string): Promise<boolean> {
  return Boolean((await client.query(`SELECT FROM ${quoted(table)} LIMIT 1`)).rowCount);
}

export async function findTableWithRows(client: pg.Client): Promise<string | null> {
  for (const { name } of await listTables(client)) {
    if (await hasRows(client, name)) return name;
  }
  return null;
}

/** Writes a file for each table. The caller's transaction makes them of one moment. */
export async function dumpTables(
  client: pg.Client,
  folder: string,
  signal: AbortSignal,
): Promise<DumpedTable[]> {
  await mkdir(folder);
  await client.query(PORTABLE_TEXT);
  const tables: DumpedTable[] = [];
  for (const table of await listTables(client)) {
    if (BUCKET_TABLES.includes(table.name)) continue;
    const rows = client.query(copy.to(`COPY ${columnsOf(table)} TO STDOUT`));
    await pipeline(rows, createWriteStream(join(folder, table.name), IN_PIECES), { signal });
    tables.push({ ...table, rows: rows.rowCount });
  }
  return tables;
}

/** Fills empty tables, within the caller's transaction. */
export async function loadTables(
  client: pg.Client,
  folder: string,
  tables: DumpedTable[],
  signal: AbortSignal,
): Promise<void> {
  await client.query(PORTABLE_TEXT);
  // Tables refer to each other in circles, and only a superuser may switch the checks off.
  const keys = await client.query<{ drop: string; add: string }>(FOREIGN_KEYS);
  for (const { drop } of keys.rows) await client.query(drop);
  for (const table of tables) {
    signal.throwIfAborted();
    const rows = client.query(copy.from(`COPY ${columnsOf(table)} FROM STDIN`));
    await pipeline(createReadStream(join(folder, table.name), IN_PIECES), rows);
    await client.query(`ANALYZE ${quoted(table.name)}`);
  }
  for (const { add } of keys.rows) await client.query(add);
  const counters = await client.query<{ advance: string }>(COUNTERS);
  for (const { advance } of counters.rows) await client.query(advance);
}
