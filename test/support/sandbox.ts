import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { hostVariables } from '../../agent/platforms/host-variables.ts';
import { findCgroupParent } from '../../agent/sandbox/cgroup-parent.ts';
import { DEFAULT_LIMITS } from '../../agent/sandbox/limits.ts';
import { ResourceLimiter } from '../../agent/sandbox/resource-limiter.ts';
import { sandboxTransport } from '../../agent/sandbox/sandbox-transport.ts';
import { localTransport } from '../../agent/transports/local.ts';
import { scratchFolder } from './vklab.ts';

export function machineWith(env = {}) {
  return localTransport({ ...hostVariables(process.env), ...env });
}

export async function sandboxWith({
  env = {},
  limits = {},
  mounts = [],
  hidden = [],
  cgroups = undefined,
} = {}) {
  const folder = await scratchFolder();
  await mkdir(join(folder, 'home'));
  const parent = cgroups === undefined ? await findCgroupParent() : cgroups;
  const limiter = new ResourceLimiter({ ...DEFAULT_LIMITS, ...limits }, folder, parent);
  onTestFinished(() => limiter.end());
  return sandboxTransport(machineWith(env), { folder, mounts, hidden, limiter });
}

/** Runs a shell script through a transport. */
export async function runScript(transport, script: string, { onLine, ...rest } = {}) {
  const output = { stdout: [], stderr: [] };
  const exit = await transport.run({
    file: 'sh',
    args: ['-c', script],
    env: {},
    signal: new AbortController().signal,
    onLine(line, stream) {
      output[stream].push(line);
      onLine?.(line);
    },
    ...rest,
  });
  return { ...exit, ...output };
}
