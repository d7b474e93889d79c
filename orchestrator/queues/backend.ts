import { createPostgresBackend, createRedisBackend, DEFAULT_SCHEMA, runMigrations } from 'bullmq';
import { Redis } from 'ioredis';
import pg from 'pg';
import type { Logger } from 'pino';
import { LabError, messageOf } from '../../core/errors.ts';
import { CONNECT_TIMEOUT_MS } from '../store/database.ts';
import { QUEUE_NAMES, type QueueBackend } from './queues.ts';

export function connectBackend(
  databaseUrl: string,
  redisUrl: string | undefined,
  log: Logger,
): Promise<QueueBackend> {
  return redisUrl ? connectRedis(redisUrl) : connectPostgres(databaseUrl, log);
}

async function connectPostgres(url: string, log: Logger): Promise<QueueBackend> {
  const pool = new pg.Pool({
    connectionString: url,
    connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
    options: `-c search_path=${DEFAULT_SCHEMA}`,
    // Each queue's worker keeps one connection to listen on.
    max: QUEUE_NAMES.length + 6,
  });
  pool.setMaxListeners(0);
  pool.on('error', ({ message }) => log.warn({ reason: message }, 'Lost a queue connection'));
  const client = await pool.connect();
  try {
    await runMigrations(client);
  } catch (error) {
    throw new LabError(`Cannot keep the queues in the database: ${messageOf(error)}`);
  } finally {
    client.release(true);
  }
  return {
    factory: createPostgresBackend as QueueBackend['factory'],
    connection: pool,
    check: () => pool.query('SELECT'),
    close: () => pool.end(),
  };
}

async function connectRedis(url: string): Promise<QueueBackend> {
  const redis = new Redis(url, { lazyConnect: true, maxRetriesPerRequest: null });
  redis.setMaxListeners(0);
  // `connect` says only that the connection closed.
  let cause: unknown;
  redis.on('error', (error) => {
    cause = error;
  });
  try {
    await redis.connect();
  } catch (error) {
    redis.disconnect();
    const { host } = new URL(url);
    throw new LabError(`Cannot use REDIS_URL's server at ${host}: ${messageOf(cause ?? error)}`);
  }
  return {
    factory: createRedisBackend as QueueBackend['factory'],
    connection: redis,
    check: async () => {
      if (redis.status !== 'ready') throw new Error(`Redis is ${redis.status}`);
    },
    close: async () => redis.disconnect(),
  };
}
