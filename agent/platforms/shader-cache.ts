import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Variables } from '../../core/variables.ts';
import { operatingSystem } from './operating-system.ts';

/**
 * The size of what this machine's drivers keep of compiled shaders. It is read in one
 * go, because a program that floods its output leaves few turns for anything else.
 */
export function measureShaderCache(env: Variables): { files: number; bytes: number } {
  const sizes = operatingSystem(process.platform).shaderCaches(env).flatMap(fileSizesIn);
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
