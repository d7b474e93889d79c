import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Variables } from '../../core/variables.ts';
import { linux } from '../platforms/systems/linux.ts';
import type { Transport } from '../transports/transport.ts';
import { copyFolder } from './untrusted-folders.ts';

/** Not under /home, where the data folder's path may lead through it. */
export const HOME = '/sandbox-home';

/** They name the owner, or places and displays that a sandbox does not have. */
const OWNERS = /^(USER|TMPDIR|TEMP|TMP|\w*DISPLAY|XDG_\w+|\w+_CACHE_(DIR|PATH))$/;

const MEASURING_MS = 10_000;

export function variablesInside(env: Variables): Variables {
  const kept = Object.entries(env).filter(([name]) => !OWNERS.test(name));
  return { ...Object.fromEntries(kept), HOME };
}

/** Copies the drivers' shader caches to where they will look in a sandbox with this home folder. */
export async function copyShaderCaches(env: Variables, home: string): Promise<void> {
  const inside = linux.shaderCaches({ HOME });
  for (const [index, original] of linux.shaderCaches(env).entries()) {
    const place = inside[index];
    if (!place || !existsSync(original)) continue;
    // A driver may evict a file meanwhile, and what is missing only costs the time to compile it.
    await copyFolder(original, join(home, relative(HOME, place))).catch(() => {});
  }
}

/** Tested code may have put links there, and `find` follows none. */
export async function measureHome(
  machine: Transport,
  home: string,
): Promise<{ files: number; bytes: number }> {
  const total = { files: 0, bytes: 0 };
  await machine.run({
    file: 'find',
    args: [home, '-type', 'f', '-printf', '%s\\n'],
    env: {},
    onLine(size, stream) {
      if (stream !== 'stdout') return;
      total.files += 1;
      total.bytes += Number(size);
    },
    signal: AbortSignal.timeout(MEASURING_MS),
  });
  return total;
}
