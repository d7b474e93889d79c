import { join } from 'node:path';
import * as z from 'zod';
import { DAY_MS, daysSchema } from '../../core/retention.ts';
import { readVariables } from '../../core/variables.ts';
import { dropUnusedSince } from './lru-folders.ts';

/** How much an agent keeps for later tasks. */
export interface CacheLimits {
  bundles: number;
  workspaces: number;
  /** How long anything stays unused. Null means forever. */
  days: number | null;
}

function atLeast(min: number): z.ZodType<number> {
  return z.coerce
    .number({ error: `must be a whole number from ${min} up` })
    .int()
    .min(min);
}

const variablesSchema = z.object({
  // A task needs the bundles of both its sides.
  VKLAB_KEEP_BUNDLES: atLeast(2).default(16),
  VKLAB_KEEP_WORKSPACES: atLeast(1).default(4),
  VKLAB_KEEP_CACHE_DAYS: daysSchema.default(30),
});

export function readCacheLimits(env: NodeJS.ProcessEnv): CacheLimits {
  const given = readVariables(variablesSchema, env);
  return {
    bundles: given.VKLAB_KEEP_BUNDLES,
    workspaces: given.VKLAB_KEEP_WORKSPACES,
    days: given.VKLAB_KEEP_CACHE_DAYS,
  };
}

export interface CacheFolders {
  site: { folder: string; bundles: string; limits: CacheLimits };
  modelsFolder: string;
}

/** The folders whose entries can each be fetched or built again. */
export function cachesOf({ site, modelsFolder }: CacheFolders): string[] {
  const own = ['workspaces', 'compiler-caches', 'sources', 'outputs', 'transfers'].map((name) =>
    join(site.folder, name),
  );
  return [...own, site.bundles, modelsFolder];
}

/** Drops all that is kept for later tasks, and that no task has used for too long. */
export async function dropStaleCaches(folders: CacheFolders, now: number): Promise<void> {
  const { days } = folders.site.limits;
  if (days === null) return;
  for (const cache of cachesOf(folders)) await dropUnusedSince(cache, now - days * DAY_MS);
}
