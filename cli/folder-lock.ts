import { spawnSync } from 'node:child_process';
import { closeSync, constants, mkdirSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { fileProblemOf, InputError, LabError } from '../core/errors.ts';

/** Where `open` can take the lock itself: its O_EXLOCK, which Node does not name. */
const LOCKING_FLAGS: Partial<Record<NodeJS.Platform, number>> = {
  darwin: 0x20 | constants.O_NONBLOCK,
  freebsd: 0x20 | constants.O_NONBLOCK,
  win32: 0x1000_0000,
};

export class FolderTakenError extends InputError {}

/**
 * Locks a folder until the returned function is called. `what` names its user, such as `lab`, for
 * the error. The kernel holds the lock, so it ends with the process however that dies.
 */
export async function lockFolder(folder: string, what: string): Promise<() => Promise<void>> {
  let descriptor = openLocked(folder);
  if (descriptor === null) {
    throw new FolderTakenError(
      `Another ${what} is already using ${folder}. Stop it, or set VKLAB_DATA_DIR to another folder.`,
    );
  }
  return async () => {
    if (descriptor !== null) closeSync(descriptor);
    descriptor = null;
  };
}

/** Takes the lock until the process ends. False if another process holds it. */
export function tryLockFolder(folder: string): boolean {
  return openLocked(folder) !== null;
}

function openLocked(folder: string): number | null {
  const descriptor = openLockFile(folder);
  if (descriptor === null || process.platform in LOCKING_FLAGS) return descriptor;

  // The lock belongs to the open file, which stays ours after flock(1) has ended.
  const { status, stderr, error } = spawnSync('flock', ['-n', '0'], {
    stdio: [descriptor, 'ignore', 'pipe'],
    encoding: 'utf8',
  });
  if (status === 0) return descriptor;
  closeSync(descriptor);
  if (status === 1 && stderr === '') return null;
  throw new LabError(`Could not lock ${folder}: ${error?.message ?? stderr.trim()}`);
}

function openLockFile(folder: string): number | null {
  const flags = constants.O_RDWR | constants.O_CREAT | (LOCKING_FLAGS[process.platform] ?? 0);
  try {
    mkdirSync(folder, { recursive: true });
    return openSync(join(folder, 'lock'), flags, 0o600);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'EAGAIN' || code === 'EBUSY') return null;
    throw new InputError(`Cannot keep files in ${folder}: ${fileProblemOf(error)}`);
  }
}
