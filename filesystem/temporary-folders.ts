// A process that is killed can't clean up. So the name of each temporary folder says whose it is,
// and the next process removes those whose owner is gone.
import { createHash } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { lstat, mkdtemp, readdir, rm } from 'node:fs/promises';
import { hostname, tmpdir } from 'node:os';
import { join } from 'node:path';
import { toolSafePath } from './tool-safe-path.ts';

const ABANDONED_AFTER_MS = 24 * 3600_000;

const NAME = /^vklab-[a-z]+-(?<space>[0-9a-f]{8})-(?<pid>\d+)-\w{6}$/;

/** Stands for the machine or container, within which alone a process id has a meaning. */
const PID_SPACE = createHash('sha256')
  .update(hostname() + orEmpty(() => readlinkSync('/proc/self/ns/pid')))
  .digest('hex')
  .slice(0, 8);

/** The system's folder for temporary files, by a path that any tool can take. */
export function systemTemporaryFolder(): string {
  return toolSafePath(tmpdir());
}

/** Has a program keep its own temporary files in this folder, so that they go with it. */
export function temporaryVariables(folder: string): Record<string, string> {
  return { TMPDIR: folder, TEMP: folder, TMP: folder };
}

/** For `mkdtemp`. `purpose` is one word in lower case. */
export function temporaryPrefix(purpose: string, parent: string): string {
  return join(parent, `vklab-${purpose}-${PID_SPACE}-${process.pid}-`);
}

/** Makes a private folder, which the caller removes. */
export async function makeTemporaryFolder(
  purpose: string,
  parent = systemTemporaryFolder(),
): Promise<string> {
  await removeAbandonedIn(parent);
  return mkdtemp(temporaryPrefix(purpose, parent));
}

/** Removes the temporary folders in `parent` that killed processes have left. It never fails. */
export async function removeAbandonedIn(parent: string): Promise<void> {
  for (const name of await readdir(parent).catch(() => [])) {
    const { space, pid } = NAME.exec(name)?.groups ?? {};
    const folder = join(parent, name);
    const entry = space && (await lstat(folder).catch(() => null));
    if (!entry || entry.uid !== (process.getuid?.() ?? entry.uid)) continue;
    // Of another container's process nothing is known, but no work leaves its folder idle so long.
    const isAbandoned =
      space === PID_SPACE
        ? !isRunning(Number(pid))
        : Date.now() - entry.mtimeMs > ABANDONED_AFTER_MS;
    if (isAbandoned) await rm(folder, { recursive: true, force: true }).catch(() => {});
  }
}

function isRunning(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch {
    // A process that may not be signalled is another user's, which has taken over the id.
    return false;
  }
  // A killed process stays a zombie until it is waited for, which in a container may be never.
  return !/\) Z /.test(orEmpty(() => readFileSync(`/proc/${pid}/stat`, 'utf8')));
}

/** Only Linux has `/proc`. */
function orEmpty(read: () => string): string {
  try {
    return read();
  } catch {
    return '';
  }
}
