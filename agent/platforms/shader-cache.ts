import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Variables } from '../../core/protocol/job.ts';

function cacheFolders(env: Variables): string[] {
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

/** The size of what Mesa's, NVIDIA's and AMD's drivers keep of compiled shaders. */
export async function measureShaderCache(
  env: Variables,
): Promise<{ files: number; bytes: number }> {
  const total = { files: 0, bytes: 0 };
  for (const folder of cacheFolders(env)) {
    // Most of the folders don't exist, and a driver may evict a file while it is being counted.
    const names = await readdir(folder, { recursive: true }).catch(() => []);
    const entries = await Promise.all(
      names.map((name) => stat(join(folder, name)).catch(() => {})),
    );
    for (const entry of entries) {
      if (!entry?.isFile()) continue;
      total.files += 1;
      total.bytes += entry.size;
    }
  }
  return total;
}
