import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import getPort from 'get-port';
import pg from 'pg';
import { onTestFinished } from 'vitest';
import { dataFolder } from '../../cli/installation.ts';
import { startPrivatePostgres } from '../../orchestrator/store/private-postgres.ts';
import { afterEachFile } from './after-each-file.ts';

/** Runs one statement on a connection of its own, and gives its rows. */
export async function query(url: string, text: string, values: unknown[] = []) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** Copying a cluster takes a fraction of the time of `initdb`. Several test files may ask at once. */
async function templateCluster() {
  const template = join(dataFolder(process.env), 'postgres-template');
  if (existsSync(template)) return template;
  await mkdir(dirname(template), { recursive: true });
  const folder = await mkdtemp(`${template}-`);
  const { url, stop } = await startPrivatePostgres(folder);
  await query(url, 'ALTER SYSTEM SET fsync = off').finally(stop);
  // A folder can't replace the one that a quicker file has put there.
  await rename(folder, template).catch(() => rm(folder, { recursive: true }));
  return template;
}

async function startPostgres() {
  const folder = await mkdtemp(join(tmpdir(), 'vklab-postgres-'));
  // Node's own copy would lose the files' owner.
  await execa('cp', ['-Rp', `${await templateCluster()}/.`, folder]);
  return { ...(await startPrivatePostgres(folder)), folder };
}

let postgres: ReturnType<typeof startPostgres> | undefined;

afterEachFile(async () => {
  if (!postgres) return;
  const starting = postgres;
  postgres = undefined;
  const { stop, folder } = await starting;
  await stop();
  await rm(folder, { recursive: true });
});

/** The URL of an empty database, on a PostgreSQL that the tests of one file share. */
export async function freshDatabase() {
  postgres ??= startPostgres();
  const url = new URL((await postgres).url);
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await query(url.href, `CREATE DATABASE ${name}`);
  url.pathname = name;
  return url.href;
}

/** A Redis that keeps nothing on disk, and stops when the test ends if not before. */
export async function startRedis(port?: number) {
  port ??= await getPort({ host: '127.0.0.1' });
  const args = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--dir', tmpdir()];
  const server = execa('redis-server', args, { reject: false });
  const stop = async () => {
    server.kill('SIGKILL');
    await server;
  };
  onTestFinished(stop);
  await new Promise((resolve, reject) => {
    server.stdout.on('data', (text) => /Ready to accept/.test(text) && resolve(undefined));
    server.then(({ message }) => reject(new Error(`redis-server did not start: ${message}`)));
  });
  return { url: `redis://127.0.0.1:${port}`, port, stop };
}

/** The URL of an empty Redis. */
export async function freshRedis() {
  return (await startRedis()).url;
}

export const QUEUE_BACKENDS = ['postgres', 'redis'] as const;

/** `DATABASE_URL`, and `REDIS_URL` if the queues are to live there, for one test's lab. */
export async function serviceVariables(backend: (typeof QUEUE_BACKENDS)[number] = 'postgres') {
  return {
    DATABASE_URL: await freshDatabase(),
    REDIS_URL: backend === 'redis' ? await freshRedis() : '',
  };
}
