import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Variables } from '../../../core/variables.ts';
import { dropOldest, keepRecent } from '../../cache/lru-folders.ts';
import { GLSLC_CACHE_VARIABLE } from './glslc-cache.ts';

/** ggml has up to 2,000 shaders, with two files each. */
const MAX_GLSLC_FILES = 12_000;

/**
 * Makes the folder in which compilers keep their results by content, so that a build folder that
 * goes back to an earlier text compiles nothing again. Only trusted builds may be given it.
 */
export async function prepareCompilerCaches(folder: string, limit: number): Promise<void> {
  await keepRecent(folder, limit);
  const glslc = join(folder, 'glslc');
  await mkdir(glslc, { recursive: true });
  // Counting is far quicker than adding up sizes.
  if ((await readdir(glslc)).length > MAX_GLSLC_FILES) {
    await dropOldest([glslc], (bytes) => bytes / 2);
  }
}

/** ggml runs its compilers through any ccache or sccache that it finds. */
export function cacheVariables(folder: string | undefined): Variables {
  // The direct mode misses a header that hides another.
  const exact = { CCACHE_NODIRECT: '1', SCCACHE_DIRECT: 'false' };
  if (!folder) return { ...exact, CCACHE_DISABLE: '1' };
  return {
    ...exact,
    CCACHE_DIR: join(folder, 'ccache'),
    CCACHE_MAXSIZE: '300M',
    [GLSLC_CACHE_VARIABLE]: join(folder, 'glslc'),
  };
}
