import { readlink, realpath } from 'node:fs/promises';
import { sep } from 'node:path';

/** A file or folder of the machine that a sandbox shows. One that does not exist is left out. */
export interface Mount {
  path: string;
  /** Where it appears, if not at its own path. */
  at?: string;
  access: 'read' | 'write' | 'device';
}

/** Links into /usr on most systems. Compilers find their parts by way of them. */
const TOP_FOLDERS = ['/bin', '/sbin', '/lib', '/lib32', '/lib64'];

/** All that a compiler and a Vulkan driver need. The rest of /etc holds the machine's secrets. */
const SYSTEM = [
  '/usr',
  '/etc/alternatives',
  '/etc/ld.so.cache',
  '/etc/ld.so.conf',
  '/etc/ld.so.conf.d',
  // CMake chooses its library folders by these.
  '/etc/os-release',
  '/etc/debian_version',
  '/etc/arch-release',
  '/etc/vulkan',
  '/etc/glvnd',
  '/etc/drirc',
  '/opt/amdgpu',
  '/opt/amdgpu-pro',
  '/sys/devices/system/cpu',
];

const BIND = { read: '--ro-bind-try', write: '--bind-try', device: '--dev-bind-try' } as const;

export function readOnly(path: string): Mount {
  return { path, access: 'read' };
}

/**
 * bubblewrap's arguments for the system's folders and these mounts. A `hidden` folder is empty even
 * where a mount holds it, as /usr holds /usr/local/var, but for the mounts that lie inside it.
 */
export async function mountArguments(mounts: Mount[], hidden: string[]): Promise<string[]> {
  const all = [...SYSTEM.map(readOnly), ...mounts];
  const links: string[] = [];
  for (const folder of TOP_FOLDERS) {
    const target = await readlink(folder).catch(() => null);
    if (target) links.push('--symlink', target, folder);
    else all.push(readOnly(folder));
  }
  const covers = await placesOf(hidden, all);
  const steps = [
    ...all.map(({ path, at = path, access }) => ({ at, args: [BIND[access], path, at] })),
    ...covers.map((at) => ({ at, args: ['--tmpfs', at] })),
  ];
  // A folder goes before what lies in it.
  steps.sort((a, b) => a.at.length - b.at.length);
  const seals = covers.flatMap((at) => ['--remount-ro', at]);
  return [...links, ...steps.flatMap(({ args }) => args), ...seals];
}

/** Everywhere that these folders would show through the mounts. */
async function placesOf(folders: string[], mounts: Mount[]): Promise<string[]> {
  const resolve = (path: string): Promise<string | null> => realpath(path).catch(() => null);
  const realFolders = await Promise.all(folders.map(resolve));
  const places = await Promise.all(
    mounts.map(async ({ path, at = path }) => {
      const root = await resolve(path);
      if (root === null) return [];
      const inside = realFolders.filter((folder) => `${folder}${sep}`.startsWith(root + sep));
      return inside.map((folder) => at + folder?.slice(root.length));
    }),
  );
  return [...new Set(places.flat())];
}
