import { join } from 'node:path';
import type { Variables } from '../../core/variables.ts';
import type { Invocation, ProcessExit } from '../platforms/process.ts';
import { unlessRemoved } from '../transports/local.ts';
import { scratchIn } from '../transports/scratch-folder.ts';
import type { Transport } from '../transports/transport.ts';
import { ISOLATION, runBubblewrap } from './bubblewrap.ts';
import { HOME, measureHome, variablesInside } from './home-folder.ts';
import { MEMORY_FOLDERS, MIB, underLimits } from './limits.ts';
import { type Mount, mountArguments, readOnly } from './mounts.ts';
import type { ResourceLimiter } from './resource-limiter.ts';
import { discardFolder } from './untrusted-folders.ts';

/** What a sandbox holds besides the system's folders. */
export interface Sandbox {
  /** The agent's own folder for this sandbox. Programs see only its `home`, which must exist. */
  folder: string;
  mounts: Mount[];
  /** Folders that no mount may give away, such as the data folder. */
  hidden: string[];
  limiter: ResourceLimiter;
  /** The size of a file that the driver must be able to make, whatever the limit. */
  driverFileMib?: number;
}

/** This machine as untrusted code gets to see it. Only home and scratch folders outlast a program. */
export function sandboxTransport(machine: Transport, sandbox: Sandbox): Transport {
  const home = join(sandbox.folder, 'home');
  const env = variablesInside(machine.env);
  const pushed = new Set<string>();
  const scratches = new Set<string>();
  return {
    os: machine.os,
    cores: machine.cores,
    env,
    push(folder) {
      pushed.add(folder);
      return Promise.resolve(folder);
    },
    async scratch() {
      const scratch = await scratchIn(sandbox.folder, (path) => {
        scratches.delete(path);
        return discardFolder(path);
      });
      scratches.add(scratch.path);
      return scratch;
    },
    async run(invocation) {
      const mounts: Mount[] = [
        ...sandbox.mounts,
        ...[...pushed].map(readOnly),
        ...[...scratches].map((path): Mount => ({ path, access: 'write' })),
        { path: home, at: HOME, access: 'write' },
      ];
      const complete = { ...invocation, env: { ...env, ...invocation.env } };
      const exit = await runInside({ ...sandbox, mounts }, complete, machine.env);
      return unlessRemoved(exit, invocation.file, pushed);
    },
    systemLog: machine.systemLog,
    shaderCache: () => measureHome(machine, home),
  };
}

function runInside(
  sandbox: Sandbox,
  invocation: Invocation,
  { PATH = '' }: Variables,
): Promise<ProcessExit> {
  const { limiter, folder } = sandbox;
  return limiter.run(async (cgroup, watch) =>
    runBubblewrap(
      {
        args: await argumentsFor(sandbox, invocation),
        // The program's own variables, such as LD_PRELOAD, must not reach what runs outside.
        env: { PATH },
        onLine: invocation.onLine,
        onOutput: (length) => limiter.countOutput(length),
        onStart(pid) {
          watch(pid);
          invocation.onStart?.(pid);
        },
        signal: AbortSignal.any([invocation.signal, limiter.signal]),
      },
      folder,
      cgroup,
    ),
  );
}

async function argumentsFor(
  { mounts, hidden, limiter: { limits }, driverFileMib = 0 }: Sandbox,
  { file, args, env, cwd = '/tmp' }: Invocation,
): Promise<string[]> {
  const temporary = (at: string): string[] => ['--size', `${limits.fileMib * MIB}`, '--tmpfs', at];
  const fileMib = Math.max(limits.fileMib, driverFileMib);
  return [
    ...ISOLATION,
    ...['--proc', '/proc', '--dev', '/dev', ...MEMORY_FOLDERS.flatMap(temporary)],
    ...(await mountArguments(mounts, hidden)),
    // Both are held in memory, and have no size.
    ...['--remount-ro', '/dev', '--remount-ro', '/'],
    ...Object.entries(env).flatMap(([name, value]) => ['--setenv', name, value]),
    ...['--chdir', cwd, '--', ...underLimits({ ...limits, fileMib }), file, ...args],
  ];
}
