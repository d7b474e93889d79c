import { access, constants, mkdir, readFile, readlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join, relative } from 'node:path';
import { descendantsOf, linuxProcesses } from '../platforms/process-table.ts';

/** This process's own cgroup for each controller. In version 2 both are one folder. */
export interface CgroupParent {
  version: 1 | 2;
  memory: string;
  pids: string;
}

const CONTROLLERS = ['memory', 'pids'];

/** In version 2 a cgroup that limits its children may hold no process, so vklab's move to this. */
const AGENT_GROUP = 'vklab-agent';

const wordsIn = async (file: string): Promise<string[]> =>
  (await readFile(file, 'utf8')).split(/\s+/).filter(Boolean);

/** Where this process may make cgroups with limits, or null. It changes nothing. */
export async function findCgroupParent(self = '/proc/self'): Promise<CgroupParent | null> {
  try {
    const [memory, pids, unified] = await Promise.all(
      [...CONTROLLERS, ''].map((controller) => ownFolder(self, controller)),
    );
    if (memory && pids) {
      await Promise.all([memory, pids].map((folder) => access(folder, constants.W_OK)));
      return { version: 1, memory, pids };
    }
    if (!unified) return null;
    const folder = basename(unified) === AGENT_GROUP ? dirname(unified) : unified;
    return (await isDelegated(folder)) ? { version: 2, memory: folder, pids: folder } : null;
  } catch {
    // This user may not write there, or the kernel has no cgroups.
    return null;
  }
}

/** Lets the children of a version 2 cgroup have limits. */
export async function enableControllers(folder: string): Promise<void> {
  if (await listsControllers(join(folder, 'cgroup.subtree_control'))) return;
  await mkdir(join(folder, AGENT_GROUP), { recursive: true });
  for (const pid of await wordsIn(join(folder, 'cgroup.procs'))) {
    // It may have ended. If one stays behind, the last step fails.
    await writeFile(join(folder, AGENT_GROUP, 'cgroup.procs'), pid).catch(() => {});
  }
  const additions = CONTROLLERS.map((name) => `+${name}`).join(' ');
  await writeFile(join(folder, 'cgroup.subtree_control'), additions);
}

/** Version 2 has no name for its one hierarchy. */
async function ownFolder(self: string, controller: string): Promise<string | undefined> {
  const linesOf = async (name: string): Promise<string[]> =>
    (await readFile(join(self, name), 'utf8')).trim().split('\n');
  const path = (await linesOf('cgroup'))
    .map((line) => /^\d+:([^:]*):(.*)$/.exec(line))
    .find((entry) => entry?.[1]?.split(',').includes(controller))?.[2];
  if (!path) return undefined;
  for (const line of await linesOf('mountinfo')) {
    const [, root, at, type, options] =
      /^(?:\S+ ){3}(\S+) (\S+) .* - (\S+) \S+ (\S+)$/.exec(line) ?? [];
    const fits = controller
      ? type === 'cgroup' && options?.split(',').includes(controller)
      : type === 'cgroup2';
    // A container may be shown only a part of the hierarchy.
    if (fits && root && at && !relative(root, path).startsWith('..')) {
      return join(at, relative(root, path));
    }
  }
  return undefined;
}

async function listsControllers(file: string): Promise<boolean> {
  const listed = await wordsIn(file);
  return CONTROLLERS.every((name) => listed.includes(name));
}

/** Root may write to any cgroup, but must not move the shell that it shares one with. */
async function isDelegated(folder: string): Promise<boolean> {
  const subtree = join(folder, 'cgroup.subtree_control');
  await Promise.all([folder, subtree].map((path) => access(path, constants.W_OK)));
  if (await listsControllers(subtree)) return true;
  if (!(await listsControllers(join(folder, 'cgroup.controllers')))) return false;
  // A service and `vklab up` each run the agent as their child.
  const parentProgram = await readlink(`/proc/${process.ppid}/exe`).catch(() => null);
  const first = parentProgram === process.execPath ? process.ppid : process.pid;
  const members = (await wordsIn(join(folder, 'cgroup.procs'))).map(Number);
  const all = await linuxProcesses();
  const own = new Set([first, ...descendantsOf(first, all).map(({ pid }) => pid)]);
  return !all.some(({ pid }) => members.includes(pid) && !own.has(pid));
}
