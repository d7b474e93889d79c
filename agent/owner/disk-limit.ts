import { statfs } from 'node:fs/promises';
import type { OwnerSettings } from '../../core/owner/settings.ts';
import { size } from '../../core/text-format.ts';
import { withBuildLock } from '../bundles/build/build-lock.ts';
import { dropOldest, isAnythingHeld } from '../cache/lru-folders.ts';
import { cachesOf } from '../cache/retention.ts';
import type { AgentContext } from '../context.ts';
import type { PauseCheck } from '../pause-checks.ts';

async function freeBytesAt(folder: string): Promise<number> {
  const { bavail, bsize } = await statfs(folder);
  return bavail * bsize;
}

export function diskCheck(folder: string, { freeBytes }: OwnerSettings['disk']): PauseCheck {
  return async () => {
    const isShort = (await freeBytesAt(folder)) < freeBytes;
    return isShort ? `its disk has less than ${size(freeBytes)} free` : null;
  };
}

/** Drops what was used longest ago, until the owner's limits on cache size and free space are met. */
export async function trimCaches(
  context: Pick<AgentContext, 'site' | 'modelsFolder' | 'owner'>,
  signal: AbortSignal,
): Promise<void> {
  const { folder } = context.site;
  const { keepBytes = Infinity, freeBytes } = context.owner.disk;
  const lacking = freeBytes - (await freeBytesAt(folder));
  if (keepBytes === Infinity && lacking <= 0) return;
  await withBuildLock({ folder, signal }, () => {
    // A task holds its bundles, but does not say which models it is using.
    const caches = cachesOf(context).filter(
      (it) => it !== context.modelsFolder || !isAnythingHeld(),
    );
    return dropOldest(caches, (keptBytes) => Math.max(keptBytes - keepBytes, lacking));
  });
}
