import { setFlagsFromString } from 'node:v8';
import { PrismaPg } from '@prisma/adapter-pg';
import type { Logger } from 'pino';
import { type Prisma, PrismaClient } from './generated/client.ts';

export type Database = PrismaClient;
export type Transaction = Prisma.TransactionClient;

export const CONNECT_TIMEOUT_MS = 10_000;

/**
 * Prisma compiles queries with a large WebAssembly module, and caches the plans. V8 would optimise
 * that module in the background, which takes seconds of CPU from the first requests and gains none.
 */
const SPARING_WASM = '--wasm-lazy-compilation --wasm-tiering-budget=1000000000';

const TRANSACTION_MS = 60_000;

export function openDatabase(url: string, log: Logger, timeout = TRANSACTION_MS): Database {
  setFlagsFromString(SPARING_WASM);
  // A replica whose machine went down ends no transaction, and would keep its locks for hours.
  const abandoning = `-c idle_in_transaction_session_timeout=${timeout}`;
  const adapter = new PrismaPg(
    // Prisma sends times without a zone, so the session's must be UTC. The planner overrates
    // queries that unfold JSON, and compiling those takes several times as long as running them.
    {
      connectionString: url,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      options: `-c timezone=UTC -c jit=off ${abandoning}`,
    },
    {
      onPoolError: ({ message }) => log.warn({ reason: message }, 'Lost a database connection'),
      statementNameGenerator: statementNameOf,
    },
  );
  const transactionOptions = { maxWait: 30_000, timeout };
  // Any other format has each query record its stack, in case it fails.
  return new PrismaClient({ adapter, transactionOptions, errorFormat: 'minimal' });
}

/** For a command that needs the database only for a while. */
export function withDatabase<T>(
  url: string,
  log: Logger,
  work: (db: Database) => Promise<T>,
): Promise<T> {
  const db = openDatabase(url, log);
  return work(db).finally(() => db.$disconnect());
}

/** Leases go by this clock, the only one that all of a lab's processes share. */
export async function databaseTime(db: Transaction): Promise<Date> {
  const [row] = await db.$queryRaw<[{ now: Date }]>`SELECT clock_timestamp() AS now`;
  return row.now;
}

/** Prisma reads each relation with a query of its own, and they must all see the same moment. */
export const SNAPSHOT = { isolationLevel: 'RepeatableRead' } as const;

export function later(time: Date, seconds: number): Date {
  return new Date(time.getTime() + seconds * 1000);
}

/** More than these come from a list, and each length of it would leave a statement behind. */
const MAX_ARGUMENTS = 24;

/** A prepared query fails once another replica's migration has changed what its star stands for. */
const ALL_COLUMNS = /[\s.]\*/;

const UNPREPARED = '';

const names = new Map<string, string>();

/**
 * A connection keeps a statement that has a name. Planning most queries takes longer than running
 * them.
 */
export function statementNameOf({ sql, args }: { sql: string; args: unknown[] }): string {
  if (args.length > MAX_ARGUMENTS) return UNPREPARED;
  const name = names.get(sql) ?? (ALL_COLUMNS.test(sql) ? UNPREPARED : `vklab ${names.size}`);
  names.set(sql, name);
  return name;
}
