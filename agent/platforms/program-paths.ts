import type { Variables } from '../../core/variables.ts';

/** A search path outranks a binary's own, so a ggml that is installed there would be tested. */
export function ownLibrariesFirst(bin: string, env: Variables, os: string): Variables {
  // CMake gives a binary for Android no search path of its own.
  if (os === 'android' && !env.LD_LIBRARY_PATH) return { LD_LIBRARY_PATH: bin };
  const paths = ['LD_LIBRARY_PATH', 'DYLD_LIBRARY_PATH'].filter((name) => env[name]);
  return Object.fromEntries(paths.map((name) => [name, `${bin}:${env[name]}`]));
}
