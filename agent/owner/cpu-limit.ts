import { readFile } from 'node:fs/promises';
import { availableParallelism } from 'node:os';
import { execa } from 'execa';
import { workersFor } from '../../core/engine/session.ts';
import type { JobSpec } from '../../core/engine/suite.ts';
import { LabError, messageOf } from '../../core/errors.ts';
import type { OwnerSettings } from '../../core/owner/settings.ts';
import type { Variables } from '../../core/variables.ts';

/** What the compiler needs for one of ggml's largest files. */
const BUILD_JOB_BYTES = 2 * 2 ** 30;

/**
 * Binds this process, and so all that it starts, to that many cores. Asking for fewer jobs is not
 * enough: ggml's shader generator and its CPU reference start as many threads as they like.
 */
export async function keepToCores({ cores }: OwnerSettings): Promise<void> {
  if (!cores || cores >= availableParallelism()) return;
  const [file, ...args] = await bindingTo(cores, String(process.pid));
  if (!file) return;
  await execa(file, args, { stdin: 'ignore' }).catch((error: unknown) => {
    throw new LabError(`Cannot keep to the owner's \`cores\`: ${messageOf(error)}`);
  });
}

/** macOS has no such command. */
async function bindingTo(cores: number, pid: string): Promise<string[]> {
  switch (process.platform) {
    case 'linux':
      return ['taskset', '-a', '-p', '-c', (await allowedCores()).slice(-cores).join(), pid];
    case 'freebsd':
      return ['cpuset', '-l', `0-${cores - 1}`, '-p', pid];
    case 'win32': {
      const script = `(Get-Process -Id ${pid}).ProcessorAffinity = ${2n ** BigInt(cores) - 1n}`;
      return ['powershell', '-NoProfile', '-Command', script];
    }
    default:
      return [];
  }
}

/** In a container they need not begin at 0. */
async function allowedCores(): Promise<number[]> {
  const [, list = ''] =
    /Cpus_allowed_list:\s*(\S+)/.exec(await readFile('/proc/self/status', 'utf8')) ?? [];
  return list.split(',').flatMap((range) => {
    const [first = 0, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, later) => first + later);
  });
}

/** Tells builds how many jobs the owner's cores and memory have room for. */
export function buildVariables(
  { cores = Infinity, memoryBytes = Infinity }: OwnerSettings,
  available: number,
): Variables {
  const jobs = Math.max(1, Math.floor(Math.min(cores, memoryBytes / BUILD_JOB_BYTES)));
  return jobs < available ? { CMAKE_BUILD_PARALLEL_LEVEL: String(jobs) } : {};
}

/** The job with no more workers than the owner has given cores, whatever the lab asks for. */
export function withinCores<Spec extends JobSpec>(
  spec: Spec,
  { cores }: OwnerSettings,
  host: { cores: number },
): Spec {
  if (!cores) return spec;
  const workers = Math.min(workersFor(spec.policy, host), cores);
  return { ...spec, policy: { ...spec.policy, workers } };
}
