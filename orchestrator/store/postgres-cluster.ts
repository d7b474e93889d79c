import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chown, mkdir, open, readFile, rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { LabError, messageOf } from '../../core/errors.ts';

export const SUPERUSER = 'vklab';

/** Where a private cluster's parts are. */
export interface Cluster {
  binaries: string;
  folder: string;
  passwordFile: string;
  logFile: string;
}

const isRoot = (): boolean => process.getuid?.() === 0;

/** Makes the cluster under another name first, so that an interrupted start leaves no half of one. */
export async function createCluster(cluster: Cluster): Promise<void> {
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

export async function startCluster(cluster: Cluster, port: number): Promise<void> {
  await runProgram(cluster, 'pg_ctl', ['start', '-w', '-o', `-h 127.0.0.1 -p ${port} -k ''`]);
}

export async function stopCluster(cluster: Cluster): Promise<void> {
  await runProgram(cluster, 'pg_ctl', ['stop', '-w', '-m', 'fast']);
}

async function accountOf(name: string): Promise<{ uid: number; gid: number }> {
  const [user, group] = await Promise.all([execa('id', ['-u', name]), execa('id', ['-g', name])]);
  return { uid: Number(user.stdout), gid: Number(group.stdout) };
}

/**
 * PostgreSQL refuses to run as root, and the user that root hands it to may be unable to enter
 * the folders above the cluster, such as /root. So that user inherits the cluster as an open
 * descriptor: Linux follows /proc/self/fd/N without checking the folders on the way.
 */
async function runProgram(cluster: Cluster, name: string, args: string[]): Promise<void> {
  const { uid, gid } = await stat(cluster.folder);
  const log = await open(cluster.logFile, 'a', 0o600);
  const handed = isRoot() ? [await open(cluster.folder), await open(cluster.passwordFile)] : [];
  try {
    const child = spawn(join(cluster.binaries, name), args, {
      ...(isRoot() && { uid, gid }),
      cwd: '/',
      env: { PGDATA: isRoot() ? '/proc/self/fd/3' : cluster.folder, PATH: '/usr/bin:/bin' },
      stdio: ['ignore', log.fd, log.fd, ...handed.map(({ fd }) => fd)],
      // Ctrl-C goes to the terminal's whole process group, and the database must stop last.
      detached: true,
    });
    const [code] = await once(child, 'exit');
    if (code !== 0) throw new Error(await lastLinesOf(cluster.logFile));
  } catch (error) {
    throw new LabError(`PostgreSQL's ${name} failed (see ${cluster.logFile}): ${messageOf(error)}`);
  } finally {
    await Promise.all([log, ...handed].map((file) => file.close()));
  }
}

async function lastLinesOf(file: string): Promise<string> {
  return (await readFile(file, 'utf8')).trim().split('\n').slice(-6).join('\n');
}
