import { posix, win32 } from 'node:path';
import type { Variables } from '../../core/variables.ts';

/** The host's library path comes before a binary's RUNPATH, so an installed ggml would be tested. */
export function ownLibrariesFirst(bin: string, env: Variables, os: string): Variables {
  // CMake gives a binary for Android no search path of its own.
  if (os === 'android' && !env.LD_LIBRARY_PATH) return { LD_LIBRARY_PATH: bin };
  const paths = ['LD_LIBRARY_PATH', 'DYLD_LIBRARY_PATH'].filter((name) => env[name]);
  return Object.fromEntries(paths.map((name) => [name, `${bin}:${env[name]}`]));
}

/** A program's file on a host with this operating system, or of this platform. */
export function executableName(name: string, platform: string = process.platform): string {
  return platform.startsWith('win32') ? `${name}.exe` : name;
}

/** Node's path functions for a host with this operating system. */
export function pathsOn(os: string): typeof posix {
  return os === 'win32' ? win32 : posix;
}
