import { existsSync, readdirSync, statSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';
import { LabError } from '../../core/errors.ts';
import type { Variables } from '../../core/variables.ts';
import { systemTemporaryFolder } from '../../filesystem/temporary-folders.ts';
import { remove } from '../cache/lru-folders.ts';
import { askLocally, operatingSystem, readSystemLog } from '../platforms/operating-system.ts';
import { type ProcessExit, runProcess } from '../platforms/process.ts';
import { scratchIn } from './scratch-folder.ts';
import type { Transport } from './transport.ts';

/** The transport to devices in this machine. */
export function localTransport(env: Variables): Transport {
  const pushed = new Set<string>();
  return {
    os: process.platform,
    cores: availableParallelism(),
    env,
    push(folder) {
      pushed.add(folder);
      return Promise.resolve(folder);
    },
    scratch: () => scratchIn(systemTemporaryFolder(), remove),
    async run(invocation) {
      const exit = await runProcess({ ...invocation, env: { ...env, ...invocation.env } });
      return unlessRemoved(exit, invocation.file, pushed);
    },
    systemLog: (since) => readSystemLog(process.platform, askLocally(env), since),
    shaderCache: (extra) => Promise.resolve(measureShaderCache({ ...env, ...extra })),
  };
}

const NOT_FOUND = 127;

/**
 * The exit of a program on this machine, unless it was pushed and is gone. Another agent that shares
 * the bundles may drop one that is in use, and each case after that would seem to crash.
 */
export function unlessRemoved(exit: ProcessExit, file: string, pushed: Set<string>): ProcessExit {
  if (exit.code !== NOT_FOUND || !pushed.has(dirname(file)) || existsSync(file)) return exit;
  throw new LabError(`${file} was removed while the task was using it.`);
}

/**
 * The size of what this machine's drivers keep of compiled shaders. It is read in one
 * go, because a program that floods its output leaves few turns for anything else.
 */
function measureShaderCache(env: Variables): { files: number; bytes: number } {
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
