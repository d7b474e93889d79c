import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { ListedDevice } from '../devices/probe.ts';
import { type BuildEnvironment, type Workspace, workspaceAt } from '../toolchains/workspace.ts';
import type { Transport } from '../transports/transport.ts';
import { findCgroupParent } from './cgroup-parent.ts';
import { gpuFiles } from './gpu-files.ts';
import { copyShaderCaches } from './home-folder.ts';
import type { SandboxLimits } from './limits.ts';
import { type Mount, readOnly } from './mounts.ts';
import { ResourceLimiter } from './resource-limiter.ts';
import { sandboxTransport } from './sandbox-transport.ts';
import { copyFolder, discardFolder } from './untrusted-folders.ts';

/** How a machine treats untrusted work that it takes, as its owner chose. */
export interface Containment {
  work: 'sandboxed' | 'unsandboxed';
  limits: SandboxLimits;
  /** Tools and drivers outside the system's folders. */
  readable: string[];
  hidden: string[];
}

/** Holds all that one untrusted task makes, until it is discarded. */
export interface TaskIsolation {
  bundles: string;
  limits: SandboxLimits;
  /** A place for one build. Nothing that is done in it reaches the trusted workspace. */
  buildEnvironment(trusted: Workspace): Promise<BuildEnvironment>;
  /** The way to run programs on this GPU. */
  transportTo(device: ListedDevice, shaderCache: 'copied' | 'empty'): Promise<Transport>;
}

interface IsolationSite {
  machine: Transport;
  /** Where builds run, if `machine` may be a remote host. */
  builder?: Transport;
  containment: Containment;
  /** The caller has it locked. */
  folder: string;
}

export async function withIsolation<T>(
  { machine, builder, containment, folder: parent }: IsolationSite,
  work: (isolation: TaskIsolation) => Promise<T>,
): Promise<T> {
  const { limits } = containment;
  const cgroups = await findCgroupParent();
  await discardLeftovers(parent);
  const folder = claimFolder(parent);
  const limiter = new ResourceLimiter(limits, folder, cgroups);
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const site = { machine, builder, containment, folder };
    const access = containment.work === 'sandboxed' ? sandboxed(site, limiter) : unsandboxed(site);
    return await work({ bundles: join(folder, 'bundles'), limits, ...access });
  } finally {
    limiter.end();
    await release(folder);
  }
}

const foldersInUse = new Set<string>();

/** Tasks that run at once each have their own. */
function claimFolder(parent: string): string {
  let folder = join(parent, 'untrusted');
  for (let nth = 2; foldersInUse.has(folder); nth++) folder = join(parent, `untrusted-${nth}`);
  foldersInUse.add(folder);
  return folder;
}

function release(folder: string): Promise<void> {
  return discardFolder(folder).finally(() => foldersInUse.delete(folder));
}

/** An agent that was killed has left a folder for each task that it was running. */
async function discardLeftovers(parent: string): Promise<void> {
  const names = await readdir(parent).catch(() => []);
  const leftovers = names
    .filter((name) => /^untrusted(-\d+)?$/.test(name))
    .map((name) => join(parent, name))
    .filter((folder) => !foldersInUse.has(folder));
  // No task may take one while it is being removed.
  for (const folder of leftovers) foldersInUse.add(folder);
  await Promise.all(leftovers.map(release));
}

type IsolatedAccess = Pick<TaskIsolation, 'buildEnvironment' | 'transportTo'>;

/** A drm-shim keeps the memory of its GPU in one sparse file of this size. */
const SHIM_MEMORY_MIB = 4096;

function sandboxed(
  { machine, containment, folder }: IsolationSite,
  limiter: ResourceLimiter,
): IsolatedAccess {
  const { readable, hidden } = containment;
  const open = async (own: string, mounts: Mount[], driverFileMib?: number): Promise<Transport> => {
    await mkdir(join(own, 'home'), { recursive: true });
    const all = [...readable.map(readOnly), ...mounts];
    return sandboxTransport(machine, { folder: own, mounts: all, hidden, limiter, driverFileMib });
  };
  return {
    async buildEnvironment(trusted) {
      const own = await mkdtemp(join(folder, 'build-'));
      const workspace = workspaceAt(join(own, 'workspace'));
      if (existsSync(trusted.folder)) await copyFolder(trusted.folder, workspace.folder);
      // A build folder is full of absolute paths, so at any other place all would be built again.
      // The files beside these two are the agent's, and stay out of reach.
      const transport = await open(own, [
        { path: workspace.source, at: trusted.source, access: 'write' },
        { path: workspace.build, at: trusted.build, access: 'write' },
      ]);
      return { workspace, seenAs: trusted, transport };
    },
    async transportTo(device, shaderCache) {
      const own = await mkdtemp(join(folder, 'gpu-'));
      if (shaderCache === 'copied') await copyShaderCaches(machine.env, join(own, 'home'));
      return open(own, await gpuFiles(device), device.compileOnly ? SHIM_MEMORY_MIB : 0);
    },
  };
}

/** With no sandbox a copy can't take the original's path, so a build starts from nothing. */
function unsandboxed({ machine, builder = machine, folder }: IsolationSite): IsolatedAccess {
  return {
    async buildEnvironment() {
      const workspace = workspaceAt(await mkdtemp(join(folder, 'build-')));
      return { workspace, seenAs: workspace, transport: builder };
    },
    transportTo: () => Promise.resolve(machine),
  };
}
