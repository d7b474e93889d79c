import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chown, mkdir, open, readFile, rename, rm, stat, statfs } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';
import { LabError, messageOf } from '../../core/errors.ts';
import { readIfPresent } from './files.ts';

export const SUPERUSER = 'vklab';

/** Where a private cluster's parts are. */
export interface PostgresCluster {
  binaries: string;
  folder: string;
  passwordFile: string;
  logFile: string;
}

export interface PostgresServer {
  /** Resolves when the server has ended, for whatever reason. */
  ended: Promise<unknown>;
  stop: () => Promise<void>;
}

/**
 * Becomes the server, beside a watcher that holds a pipe from vklab. The pipe closes however vklab
 * ends, and the watcher then asks for a fast shutdown. Only these two are in the process group.
 */
const WATCHED = 'exec 5<&0 </dev/null; (read _ <&5; kill -INT 0) & exec "$@" 5<&-';

const READY_POLL_MS = 20;
/** Recovery after a crash replays the log of several minutes. */
const START_MS = 300_000;
const STOP_MS = 60_000;

/** With less than one segment of its write-ahead log free, PostgreSQL may fail at any time. */
const SEGMENT_BYTES = 16 * 2 ** 20;

export const pidFileOf = (folder: string): string => join(folder, 'postmaster.pid');

const isRoot = (): boolean => process.getuid?.() === 0;

/**
 * Makes the cluster under another name first, so that an interrupted start leaves no half of one.
 */
export async function createCluster(cluster: PostgresCluster): Promise<void> {
  const folder = `${cluster.folder}.new`;
  await rm(folder, { recursive: true, force: true });
  await mkdir(folder, { mode: 0o700 });
  if (isRoot()) {
    const { uid, gid } = await accountOf('postgres').catch(() => accountOf('nobody'));
    await chown(folder, uid, gid);
    await chown(cluster.passwordFile, uid, gid);
  }
  await runProgram({ ...cluster, folder }, 'initdb', [
    `--username=${SUPERUSER}`,
    `--pwfile=${isRoot() ? '/proc/self/fd/4' : cluster.passwordFile}`,
    '--auth=scram-sha-256',
    '--encoding=UTF8',
    '--locale=C',
  ]);
  await rename(folder, cluster.folder);
}

/** Resolves when the server takes connections. It never outlives this process. */
export async function startCluster(
  cluster: PostgresCluster,
  port: number,
): Promise<PostgresServer> {
  const command = [
    join(cluster.binaries, 'postgres'),
    '-h',
    '127.0.0.1',
    '-p',
    `${port}`,
    '-k',
    '',
  ];
  const { child, ended } = await spawnAsOwner(cluster, '/bin/sh', [
    '-c',
    WATCHED,
    'sh',
    ...command,
  ]);
  const pipe = child.stdin as Socket;
  const stop = async (): Promise<void> => {
    // An immediate shutdown loses nothing that was committed.
    const deadline = setTimeout(() => child.kill('SIGQUIT'), STOP_MS);
    child.ref();
    pipe.destroy();
    await ended;
    clearTimeout(deadline);
  };
  const deadline = performance.now() + START_MS;
  while (!(await isReady(cluster, child))) {
    if (child.exitCode !== null || child.signalCode !== null || performance.now() > deadline) {
      await stop();
      throw await failureOf(cluster, 'PostgreSQL did not start');
    }
    await delay(READY_POLL_MS);
  }
  child.unref();
  pipe.unref();
  return { ended, stop };
}

/** The first line of the file is the server's process id, and the eighth is its state. */
async function isReady({ folder }: PostgresCluster, { pid }: ChildProcess): Promise<boolean> {
  const lines = (await readIfPresent(pidFileOf(folder)))?.split('\n');
  return lines?.[0] === `${pid}` && lines[7]?.trim() === 'ready';
}

/** Stops a server that another process started. */
export async function stopCluster(cluster: PostgresCluster): Promise<void> {
  await runProgram(cluster, 'pg_ctl', ['stop', '-w', '-m', 'fast']);
}

async function accountOf(name: string): Promise<{ uid: number; gid: number }> {
  const [user, group] = await Promise.all([execa('id', ['-u', name]), execa('id', ['-g', name])]);
  return { uid: Number(user.stdout), gid: Number(group.stdout) };
}

async function runProgram(cluster: PostgresCluster, name: string, args: string[]): Promise<void> {
  const { child, ended } = await spawnAsOwner(cluster, join(cluster.binaries, name), args);
  await ended;
  if (child.exitCode !== 0) throw await failureOf(cluster, `PostgreSQL's ${name} failed`);
}

/**
 * PostgreSQL refuses to run as root, and the user that root hands it to may be unable to enter
 * the folders above the cluster, such as /root. So that user inherits the cluster as an open
 * descriptor: Linux follows /proc/self/fd/N without checking the folders on the way.
 */
async function spawnAsOwner(
  cluster: PostgresCluster,
  file: string,
  args: string[],
): Promise<{ child: ChildProcess; ended: Promise<unknown> }> {
  const { uid, gid } = await stat(cluster.folder);
  const log = await open(cluster.logFile, 'a', 0o600);
  const handed = isRoot() ? [await open(cluster.folder), await open(cluster.passwordFile)] : [];
  try {
    const child = spawn(file, args, {
      ...(isRoot() && { uid, gid }),
      cwd: '/',
      env: { PGDATA: isRoot() ? '/proc/self/fd/3' : cluster.folder, PATH: '/usr/bin:/bin' },
      stdio: ['pipe', log.fd, log.fd, ...handed.map(({ fd }) => fd)],
      // Ctrl-C goes to the terminal's whole process group, and the database must stop last.
      detached: true,
    });
    const ended = new Promise((resolve) => child.once('exit', resolve));
    await once(child, 'spawn');
    return { child, ended };
  } catch (error) {
    throw new LabError(`Could not start ${file}: ${messageOf(error)}`);
  } finally {
    await Promise.all([log, ...handed].map((handle) => handle.close()));
  }
}

async function failureOf({ logFile }: PostgresCluster, what: string): Promise<LabError> {
  const { bavail, bsize } = await statfs(logFile);
  // The log can't tell of that, since it lies on the same disk.
  if (bavail * bsize < SEGMENT_BYTES)
    return new LabError(`${what}: the disk of ${logFile} is full.`);
  const lines = (await readFile(logFile, 'utf8')).trim().split('\n').slice(-6);
  const cause = lines.findLast((line) => /\b(FATAL|PANIC|error):/.test(line)) ?? lines.join('\n');
  return new LabError(`${what} (see ${logFile}): ${cause}`);
}
