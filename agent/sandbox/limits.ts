import { totalmem } from 'node:os';

export const MIB = 2 ** 20;

/** What one untrusted task may use. */
export interface SandboxLimits {
  minutes: number;
  /** For all of its processes together. */
  memoryMib: number;
  /** Threads count too, as they do for the kernel. */
  processes: number;
  /** For one file, for the source tree, and for each of /tmp and /dev/shm. */
  fileMib: number;
  outputMib: number;
}

export const DEFAULT_LIMITS: SandboxLimits = {
  minutes: 180,
  memoryMib: Math.floor((0.75 * totalmem()) / MIB),
  // ggml's shader generator starts up to 16 compilers, each with a thread, for every build job.
  processes: 8192,
  fileMib: 2048,
  outputMib: 1024,
};

/** Makes a command run under the limits that the kernel keeps for each process. */
export function underLimits({ memoryMib, processes, fileMib }: SandboxLimits): string[] {
  return [
    // When the machine runs out of memory, the kernel ends these processes before its owner's.
    ...['choom', '-n', '1000', '--'],
    'prlimit',
    // Not the address space: GPU drivers reserve far more of it than they ever use.
    `--data=${memoryMib * MIB}`,
    `--nproc=${processes}`,
    `--fsize=${fileMib * MIB}`,
    '--core=0',
    '--',
  ];
}

/** The sandbox's folders that are held in memory. */
export const MEMORY_FOLDERS = ['/tmp', '/dev/shm'];
