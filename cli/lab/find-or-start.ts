import { setTimeout as delay } from 'node:timers/promises';
import { UnreachableError } from '../client/connection.ts';
import { labFromEnvironment, localLab } from '../client/environment.ts';
import type { LabClient } from '../client/lab-client.ts';
import { FolderTakenError, lockFolder } from '../folder-lock.ts';
import { dataFolder } from '../installation.ts';
import { settingsWith } from '../options/listen.ts';

const TURN_POLL_MS = 500;

/** The lab that a command gives its work to, whether it was up already or is embedded. */
export interface LabConnection {
  lab: LabClient;
  /** Where links to its dashboard lead. Null for a lab that ends with the command. */
  address: string | null;
  /** Asked before each call of a long wait, since a local lab may come back on another port. */
  findLab: () => Promise<LabClient>;
  /** Aborts on Ctrl-C, and when an embedded lab loses its agent. */
  signal: AbortSignal;
  /** Says that nobody else waits for this run. */
  own: (runId: string) => Promise<void>;
}

/** Does the work in the named lab, else in the one that is up here, else in one started for it. */
export async function withLab<T>(
  named: LabClient | null,
  signal: AbortSignal,
  work: (connection: LabConnection) => Promise<T>,
): Promise<T> {
  const folder = dataFolder(process.env);
  const lab = named ?? (await findLabOrTakeFolder(folder, signal));
  if (lab) {
    const findLab = (): Promise<LabClient> => findAgain(lab);
    return work({ lab, address: lab.url, findLab, signal, own: async () => {} });
  }

  const settings = settingsWith({ host: '127.0.0.1', port: 0 }, process.env);
  console.error(`Starting a lab in ${folder}`);
  // Loaded only now: work in another lab has no use for the server's libraries.
  const { withEmbeddedLab } = await import('./embedded.ts');
  return withEmbeddedLab({ ...settings, dataFolder: folder, unlisted: true }, signal, work);
}

async function findAgain({ url }: LabClient): Promise<LabClient> {
  const found = await labFromEnvironment(process.env);
  if (found) return found;
  throw new UnreachableError(`The lab at ${url} has stopped.`);
}

/** The lab that is up on the folder, or null once the folder is this process's to start one in. */
async function findLabOrTakeFolder(folder: string, signal: AbortSignal): Promise<LabClient | null> {
  for (let round = 0; ; round++) {
    signal.throwIfAborted();
    if (await takeFolder(folder)) return null;
    const lab = await localLab(process.env);
    if (lab) return lab;
    // Its lab is still starting, or is another run's and will end with that.
    if (round === 0) console.error(`Waiting for the other vklab that is using ${folder}`);
    await delay(TURN_POLL_MS);
  }
}

async function takeFolder(folder: string): Promise<boolean> {
  try {
    await lockFolder(folder, 'lab');
    return true;
  } catch (error) {
    if (error instanceof FolderTakenError) return false;
    throw error;
  }
}
