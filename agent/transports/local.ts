import { availableParallelism } from 'node:os';
import type { Variables } from '../../core/variables.ts';
import { systemTemporaryFolder } from '../../filesystem/temporary-folders.ts';
import { remove } from '../cache/lru-folders.ts';
import { askLocally, readSystemLog } from '../platforms/operating-system.ts';
import { runProcess } from '../platforms/process.ts';
import { measureShaderCache } from '../platforms/shader-cache.ts';
import { unlessRemoved } from './removed.ts';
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
