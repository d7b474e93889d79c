// The built orchestrator as a process of its own, with PostgreSQL and Redis.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import getPort from 'get-port';
import pRetry from 'p-retry';
import pg from 'pg';
import { sum } from 'simple-statistics';
import { readLocalLab } from '../../../orchestrator/local-lab-discovery.ts';
import { startPrivatePostgres } from '../../../orchestrator/store/private-postgres.ts';

const MS_PER_TICK = 10;

/** Waits for `look` to give something. */
export function until(what, look) {
  const found = async () => (await look()) || Promise.reject(new Error(`Gave up on ${what}.`));
  return pRetry(found, { retries: 1200, minTimeout: 100, factor: 1 });
}

/** `VmRSS` is now, `VmHWM` the peak, and `RssAnon` what is no mapped file's. */
export function megabytesOf({ pid }, field) {
  const status = readFileSync(`/proc/${pid}/status`, 'utf8');
  return (status.match(`${field}:\\s+(\\d+)`)[1] * 1024) / 1e6;
}

/** Of a process and all below it, living or not. */
function cpuMsOf(pid) {
  try {
    const ticks = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 15);
    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [];
    return sum(ticks.map(Number)) * MS_PER_TICK + sum(children.map(cpuMsOf));
  } catch {
    // It has just ended, and its parent is about to count it.
    return 0;
  }
}

/** The fleet shares the cores with the lab, and `fetch` would take several times as much of them. */
function callerAt(url, agent) {
  const callOnce = async (route, body, token, headers = {}) => {
    const [method, path] = route.split(' ');
    const type = body === undefined ? {} : { 'content-type': 'application/json' };
    const all = { authorization: `Bearer ${token}`, ...type, ...headers };
    const response = await new Promise((resolve, reject) => {
      request(url + path, { method, headers: all, agent }, resolve)
        .on('error', reject)
        .end(body === undefined || Buffer.isBuffer(body) ? body : JSON.stringify(body));
    });
    const reply = await text(response);
    const { statusCode: status } = response;
    if (status >= 300) throw Object.assign(new Error(`${route}: ${status} ${reply}`), { status });
    return response.headers['content-type']?.includes('json') ? JSON.parse(reply) : reply;
  };
  // As a real agent does. The lab's log says why it failed, and the wait shows in the figures.
  const shouldRetry = ({ error }) => error.status >= 500 || error.status === 429;
  return (...args) => pRetry(() => callOnce(...args), { shouldRetry, minTimeout: 200, retries: 6 });
}

/** `defer` takes what is to be done at the end, in reverse. */
export async function startLab(folder, defer, nodeOptions) {
  const start = (file, args, options) => {
    const usual = { reject: false, stdout: 'ignore', forceKillAfterDelay: 120_000 };
    const child = execa(file, args, { ...usual, ...options });
    defer(async () => {
      child.kill();
      await child;
    });
    return child;
  };
  const postgres = await startPrivatePostgres(join(folder, 'postgres'));
  defer(postgres.stop);
  const db = new pg.Pool({ connectionString: postgres.url, max: 1 });
  defer(() => db.end());
  const sql = async (statement, values) => (await db.query(statement, values)).rows;
  const [{ pid: backend }] = await sql('SELECT pg_backend_pid() AS pid');
  const postmaster = readFileSync(`/proc/${backend}/status`, 'utf8').match(/PPid:\s+(\d+)/)[1];

  const port = String(await getPort({ host: '127.0.0.1' }));
  const redis = start('redis-server', ['--bind', '127.0.0.1', '--port', port, '--save', '']);
  await until('Redis', () => execa('redis-cli', ['-p', port, 'ping']));

  const env = {
    DATABASE_URL: postgres.url,
    REDIS_URL: `redis://127.0.0.1:${port}`,
    VKLAB_DATA_DIR: folder,
    VKLAB_LOG_LEVEL: 'warn',
    VKLAB_TOKEN: '',
    VKLAB_JOIN_TOKEN: '',
  };
  const connections = new Agent({ keepAlive: true, maxFreeSockets: Infinity, timeout: 60_000 });
  defer(() => connections.destroy());
  const args = [...nodeOptions, 'dist/vklab.js', 'serve', '--host', '127.0.0.1', '--port', '0'];
  const server = start(process.execPath, args, { env, stdout: 'inherit' });
  const found = await until('the orchestrator', () => readLocalLab(folder));
  return {
    ...found,
    folder,
    server,
    start,
    sql,
    call: callerAt(found.url, connections),
    cpuMs: () => ({ lab: cpuMsOf(server.pid), services: cpuMsOf(postmaster) + cpuMsOf(redis.pid) }),
  };
}
