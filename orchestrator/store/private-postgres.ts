import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import getPort from 'get-port';
import pRetry from 'p-retry';
import pg from 'pg';
import { LabError } from '../../core/errors.ts';
import { readIfPresent, writePrivately } from './files.ts';
import { findPostgresBinaries, OLDEST_POSTGRES } from './postgres-binaries.ts';
import {
  createCluster,
  type PostgresCluster,
  type PostgresServer,
  pidFileOf,
  SUPERUSER,
  startCluster,
  stopCluster,
} from './postgres-cluster.ts';

/** PostgreSQL's answer while it starts up or shuts down. */
const CANNOT_CONNECT_NOW = '57P03';

export interface PrivatePostgres extends PostgresServer {
  url: string;
}

const clusterIn = (home: string): string => join(home, 'cluster');
const passwordIn = (home: string): string => join(home, 'password');
const pidFileIn = (home: string): string => pidFileOf(clusterIn(home));

export const hasPrivatePostgres = (home: string): boolean => existsSync(clusterIn(home));

/**
 * Serves a cluster of vklab's own from `home`, on loopback, until it is stopped or this process
 * ends. It makes the cluster on first use.
 */
export async function startPrivatePostgres(home: string, port?: number): Promise<PrivatePostgres> {
  const cluster = await findOrCreateCluster(home);
  const urlAt = await addressing(home);

  // A server that is not this process's child could be neither watched nor made to end with it.
  if (await findPrivatePostgres(home)) await stopCluster(cluster);

  // After a reboot the file may name an unrelated process, which would keep the server from
  // starting. Its shared memory still guards against two servers on one cluster.
  await rm(pidFileIn(home), { force: true });
  // Another program can take a free port before the start, and the workers of a killed server
  // hold its shared memory until they notice.
  return pRetry(
    async () => {
      const chosen = port ?? (await getPort({ host: '127.0.0.1' }));
      return { url: urlAt(chosen), ...(await startCluster(cluster, chosen)) };
    },
    { retries: 5, minTimeout: 200 },
  );
}

/** The URL of the server that runs from `home`, or null when none does. */
export async function findPrivatePostgres(home: string): Promise<string | null> {
  const port = Number((await readIfPresent(pidFileIn(home)))?.split('\n')[3]);
  if (!port) return null;
  const url = (await addressing(home))(port);
  return (await isServedAt(clusterIn(home), url)) ? url : null;
}

async function addressing(home: string): Promise<(port: number) => string> {
  const password = await readIfPresent(passwordIn(home));
  if (!password) throw new LabError(`The database's password is gone: ${passwordIn(home)}`);
  return (port) =>
    `postgresql://${SUPERUSER}:${password}@127.0.0.1:${port}/postgres?sslmode=disable`;
}

async function findOrCreateCluster(home: string): Promise<PostgresCluster> {
  const folder = clusterIn(home);
  const version = await readIfPresent(join(folder, 'PG_VERSION'));
  const binaries = await findPostgresBinaries(version ? Number(version) : undefined);
  if (!binaries) {
    const wanted = version ? `${version}, which made ${folder},` : `${OLDEST_POSTGRES} or later`;
    throw new LabError(
      `PostgreSQL ${wanted} is not installed. Run "vklab setup", or set DATABASE_URL.`,
    );
  }
  const passwordFile = passwordIn(home);
  const cluster = { binaries, folder, passwordFile, logFile: join(home, 'server.log') };
  if (!version) {
    await writePrivately(passwordFile, randomBytes(24).toString('hex'));
    await createCluster(cluster);
  }
  return cluster;
}

/** A copy of a data folder has the original's password and port, so only a new mark can tell. */
async function isServedAt(folder: string, url: string): Promise<boolean> {
  const mark = `vklab-${randomUUID()}`;
  await writeFile(join(folder, mark), '', { flag: 'wx' });
  const pool = new pg.Pool({ connectionString: url, connectionTimeoutMillis: 10_000 });
  try {
    await pRetry(() => pool.query('SELECT pg_stat_file($1)', [mark]), {
      minTimeout: 100,
      shouldRetry: ({ error }) => (error as pg.DatabaseError).code === CANNOT_CONNECT_NOW,
    });
    return true;
  } catch {
    return false;
  } finally {
    await pool.end();
    await rm(join(folder, mark));
  }
}
