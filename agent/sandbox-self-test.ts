import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { LabError } from '../core/errors.ts';
import type { Variables } from '../core/variables.ts';
import type { AgentContext } from './context.ts';
import { pinDevice } from './devices/pin.ts';
import { probeHost } from './devices/unpacked-drivers.ts';
import { ISOLATION } from './sandbox/bubblewrap.ts';
import { findCgroupParent } from './sandbox/cgroup-parent.ts';
import { mountArguments } from './sandbox/mounts.ts';
import { hasSeccompFilter, seccompFilter } from './sandbox/seccomp.ts';
import { type Containment, type TaskIsolation, withIsolation } from './sandbox/task-isolation.ts';
import { chosenTools, versionOf } from './toolchains/toolchain.ts';
import { workspaceAt } from './toolchains/workspace.ts';

const APPARMOR_RESTRICTION = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

/** Why bubblewrap can't make a sandbox for this user, or null if it can. */
export async function bubblewrapProblem({ PATH }: Variables): Promise<string | null> {
  if (process.platform !== 'linux') return 'The sandbox needs Linux.';
  const mounts = await mountArguments([], []);
  const args = [...ISOLATION, '--seccomp', '0', '--proc', '/proc', ...mounts, '/bin/true'];
  const { failed, code, stderr } = await execa('bwrap', args, {
    input: seccompFilter({ hasCgroup: false }),
    env: { PATH },
    extendEnv: false,
    reject: false,
  });
  if (!failed) return null;
  if (code === 'ENOENT') return 'bubblewrap is not installed.';
  if (stderr.includes('Unknown option')) return 'bubblewrap is older than 0.8.';
  const restriction = await readFile(APPARMOR_RESTRICTION, 'utf8').catch(() => '');
  return restriction.trim() === '1'
    ? `${stderr}. AppArmor restricts user namespaces here: see docs/guides/untrusted-code.md.`
    : stderr;
}

/** What guards a sandbox of this process, besides its namespaces. */
export interface SandboxProtection {
  limits: 'cgroup-v1' | 'cgroup-v2' | 'measured';
  seccomp: boolean;
}

export async function sandboxProtection(): Promise<SandboxProtection> {
  const parent = await findCgroupParent();
  return { limits: parent ? `cgroup-v${parent.version}` : 'measured', seccomp: hasSeccompFilter() };
}

/** Why a job could not be built and run in this machine's sandbox, or null if it could. */
export async function sandboxProblem(
  context: AgentContext,
  containment: Containment,
  signal: AbortSignal,
): Promise<string | null> {
  if (context.transport.isRemote) return 'A host that is reached by ssh or adb has no sandbox.';
  const problem = await bubblewrapProblem(context.site.env);
  if (problem) return problem;
  const site = { machine: context.transport, containment, folder: context.site.folder };
  try {
    await withIsolation(site, async (isolation) => {
      await checkTools(context, isolation);
      if (context.sharing?.role !== 'builds') await checkDevices(context, isolation, signal);
    });
    return null;
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof LabError) return error.message;
    throw error;
  }
}

/** With another compiler than base's, or none, a change would be blamed for the difference. */
async function checkTools(
  { site, transport }: AgentContext,
  isolation: TaskIsolation,
): Promise<void> {
  const inside = await isolation.buildEnvironment(workspaceAt(join(site.folder, 'no-workspace')));
  const { compiler, glslc } = chosenTools(site.toolchain.cmakeArgs, site.env);
  for (const tool of ['cmake', 'ninja', compiler, glslc]) {
    const versions = [versionOf(tool, transport), versionOf(tool, inside.transport)];
    const [expected, found] = await Promise.all(versions);
    if (found === expected) continue;
    throw new LabError(`The sandbox lacks this machine's ${tool}. --sandbox-read adds a folder.`);
  }
}

async function checkDevices(
  context: AgentContext,
  isolation: TaskIsolation,
  signal: AbortSignal,
): Promise<void> {
  const { devices } = await probeHost(context, { signal });
  // What the sandbox shows is the same for every compile-only device, so one stands for all.
  const compileOnly = devices.find((device) => device.compileOnly);
  for (const device of devices.filter((it) => !it.compileOnly || it === compileOnly)) {
    const transport = await isolation.transportTo(device, 'empty');
    await pinDevice({ ...context, transport, deviceId: device.id, env: {}, signal });
  }
}
