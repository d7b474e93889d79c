import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { localLab, namedLab } from '../client/environment.ts';
import { type LabClient, UnreachableError } from '../client/lab-client.ts';
import { dataFolder } from '../installation.ts';
import { labSettings } from '../options/listen.ts';
import { openOutput } from '../output/file.ts';
import { findLabOrTakeFolder } from './find-or-start.ts';

export const WHICH_LAB = `
The lab is the one at VKLAB_URL (with VKLAB_TOKEN), else the one in this machine's data folder,
whether it is up or not. A run is named by its id, or by the start or the end of that.`;

/** A lab that is asked about its runs, and given no new one. */
export interface RecordedRuns {
  lab: LabClient;
  /** Where links to its dashboard lead. Null for a lab that ends with a command. */
  address: string | null;
  /** False for a lab that was opened only for this command, in which no run goes on. */
  isWorking: boolean;
}

const UNLISTED = { unlisted: true };

/** Refuses a data folder that never had a lab, where opening one would only make a database. */
export function requireLocalRuns(env: NodeJS.ProcessEnv): void {
  const folder = dataFolder(env);
  const traces = ['postgres', 'address.json'].map((name) => join(folder, name));
  if (env.DATABASE_URL || traces.some(existsSync)) return;
  throw new InputError(
    `${folder} has no runs yet. "vklab run" starts one, and VKLAB_URL names a lab elsewhere.`,
  );
}

/**
 * Does the work in the named lab, else in the one that serves here, else in the data folder's
 * stored one. It starts `work` again if a lab here stops meanwhile, as that of `vklab run` does.
 */
export async function withRecordedRuns<T>(work: (runs: RecordedRuns) => Promise<T>): Promise<T> {
  const { env } = process;
  const named = namedLab(env);
  if (named) return work({ lab: named, address: named.url, isWorking: true });

  requireLocalRuns(env);
  const lab = await findLabOrTakeFolder(dataFolder(env), new AbortController().signal, UNLISTED);
  if (!lab) return withStoredLab(work);
  try {
    return await work({ lab, address: (await localLab(env))?.url ?? null, isWorking: true });
  } catch (error) {
    // A lab takes its address back before it stops answering.
    const hasStopped = (await localLab(env, UNLISTED))?.url !== lab.url;
    if (error instanceof UnreachableError && hasStopped) return withRecordedRuns(work);
    throw error;
  }
}

async function withStoredLab<T>(work: (runs: RecordedRuns) => Promise<T>): Promise<T> {
  const settings = labSettings({ host: '127.0.0.1', port: 0 }, process.env);
  const logTo = openOutput(join(settings.dataFolder, 'orchestrator.log'), 'a');
  // Loaded only now: work in another lab has no use for the server's libraries.
  const { withOrchestrator } = await import('./run-orchestrator.ts');
  return withOrchestrator({ ...settings, logTo, apiOnly: true }, (_, lab) =>
    work({ lab, address: null, isWorking: false }),
  );
}
