import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Variables } from '../../core/protocol/job.ts';

/** Where each driver keeps its compiled shaders, always in the same order. */
export function cacheFolders(env: Variables): string[] {
  const cache = env.XDG_CACHE_HOME ?? join(env.HOME ?? '', '.cache');
  const mesa = env.MESA_SHADER_CACHE_DIR ?? cache;
  const windows = env.LOCALAPPDATA;
  return [
    join(mesa, 'mesa_shader_cache'),
    join(mesa, 'mesa_shader_cache_db'),
    env.__GL_SHADER_DISK_CACHE_PATH ?? join(cache, 'nvidia', 'GLCache'),
    join(env.HOME ?? '', '.nv', 'GLCache'),
    ...(windows ? [join(windows, 'NVIDIA', 'GLCache'), join(windows, 'AMD', 'VkCache')] : []),
  ];
}

/**
 * The size of what Mesa's, NVIDIA's and AMD's drivers keep of compiled shaders. It is read in one
 * go, because a program that floods its output leaves few turns for anything else.
 */
export function measureShaderCache(env: Variables): { files: number; bytes: number } {
  const sizes = cacheFolders(env).flatMap(fileSizesIn);
  return { files: sizes.length, bytes: sizes.reduce((sum, size) => sum + size, 0) };
}

function fileSizesIn(folder: string): number[] {
  try {
    return readdirSync(folder, { recursive: true, encoding: 'utf8' })
      .map((name) => statSync(join(folder, name), { throwIfNoEntry: false }))
      .flatMap((entry) => (entry?.isFile() ? [entry.size] : []));
  } catch {
    // Most of the folders belong to drivers that this machine doesn't have.
    return [];
  }
}
