import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { readIfPresent, writePrivately } from './store/files.ts';

// Commands load this file to find a lab, so it must stay free of the server's libraries.

/** What a command needs to reach the lab that serves from a data folder on this machine. */
export interface LocalLab {
  url: string;
  /** Null when the operator supplies it in `VKLAB_TOKEN`: then it is never written down. */
  adminToken: string | null;
  /** Null when the operator supplies it in `VKLAB_JOIN_TOKEN`. */
  joinToken: string | null;
}

const addressFile = (dataFolder: string): string => join(dataFolder, 'address.json');

export function tokenFile(dataFolder: string, kind: 'admin' | 'join'): string {
  return join(dataFolder, 'tokens', kind);
}

/** Whether a lab ends with the command that started it. Such a lab must be given no more work. */
export interface LabLifetime {
  unlisted?: boolean;
}

/** The lab that serves from this data folder, or null. An unlisted one is found only if asked for. */
export async function readLocalLab(
  dataFolder: string,
  wanted: LabLifetime = {},
): Promise<LocalLab | null> {
  const text = await readIfPresent(addressFile(dataFolder));
  if (!text) return null;
  const { url, pid, unlisted }: { url: string; pid: number } & LabLifetime = JSON.parse(text);
  if (unlisted && !wanted.unlisted) return null;
  // A killed lab leaves its address behind, and tokens must not go to the port's next owner.
  if (!isRunning(pid)) return null;
  return {
    url,
    adminToken: await readIfPresent(tokenFile(dataFolder, 'admin')),
    joinToken: await readIfPresent(tokenFile(dataFolder, 'join')),
  };
}

/** Tells local commands where this process serves. The function that it returns takes that back. */
export async function announce(
  dataFolder: string,
  url: string,
  { unlisted }: LabLifetime,
): Promise<() => Promise<void>> {
  await writePrivately(
    addressFile(dataFolder),
    JSON.stringify({ url, pid: process.pid, unlisted }),
  );
  return () => rm(addressFile(dataFolder), { force: true });
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
