import { setTimeout as delay } from 'node:timers/promises';
import type { LabLifetime } from '../../orchestrator/local-lab-discovery.ts';
import { labFromEnvironment, localLab } from '../client/environment.ts';
import { type LabClient, UnreachableError } from '../client/lab-client.ts';
import { tryLockFolder } from '../folder-lock.ts';
import { dataFolder } from '../installation.ts';
import { labSettings } from '../options/listen.ts';
import type { LabConnection } from './connection.ts';

const LOCK_POLL_MS = 500;

export interface LabRequest {
  named: LabClient | null;
  signal: AbortSignal;
  /** The work needs no sandbox, so a lab that is started for it does not try one out. */
  isTrusted?: boolean;
}

/** Does the work in the named lab, else in the one that is up here, else in one started for it. */
export async function withLab<T>(
  { named, signal, isTrusted }: LabRequest,
  work: (connection: LabConnection) => Promise<T>,
): Promise<T> {
  const folder = dataFolder(process.env);
  const lab = named ?? (await findLabOrTakeFolder(folder, signal));
  if (lab) {
    const findLab = (): Promise<LabClient> => findAgain(lab);
    return work({ lab, address: lab.url, findLab, signal, own: async () => {} });
  }

  const settings = labSettings({ host: '127.0.0.1', port: 0 }, process.env);
  console.error(`Starting a lab in ${folder}`);
  // Loaded only now: work in another lab has no use for the server's libraries.
  const { withEmbeddedLab } = await import('./embedded.ts');
  return withEmbeddedLab(
    { ...settings, unlisted: true, refusesUntrusted: isTrusted },
    signal,
    work,
  );
}

async function findAgain({ url }: LabClient): Promise<LabClient> {
  const found = await labFromEnvironment(process.env);
  if (found) return found;
  throw new UnreachableError(`The lab at ${url} has stopped.`);
}

/** The lab that is up on the folder, or null once this process has locked it to start one. */
export async function findLabOrTakeFolder(
  folder: string,
  signal: AbortSignal,
  wanted?: LabLifetime,
): Promise<LabClient | null> {
  for (let round = 0; ; round++) {
    signal.throwIfAborted();
    if (tryLockFolder(folder)) return null;
    const lab = await localLab(process.env, wanted);
    if (lab) return lab;
    // Its lab is still starting, or is another run's and will end with that.
    if (round === 0) console.error(`Waiting for the other vklab that is using ${folder}`);
    await delay(LOCK_POLL_MS);
  }
}
