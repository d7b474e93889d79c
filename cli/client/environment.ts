import { InputError } from '../../core/errors.ts';
import {
  type LabLifetime,
  readLocalLab,
  tokenFile,
} from '../../orchestrator/local-lab-discovery.ts';
import { dataFolder } from '../installation.ts';
import { readLabUrl, readToken } from '../lab-address.ts';
import { type LabAddress, LabClient } from './lab-client.ts';

/** The lab at `VKLAB_URL`, else the one that serves from the data folder, else null. */
export async function labFromEnvironment(env: NodeJS.ProcessEnv): Promise<LabClient | null> {
  return namedLab(env) ?? (await localLab(env));
}

export async function requireLab(env: NodeJS.ProcessEnv): Promise<LabClient> {
  const lab = await labFromEnvironment(env);
  if (lab) return lab;
  throw new InputError(
    `No lab serves from ${dataFolder(env)}. Start one with "vklab up", or set VKLAB_URL and VKLAB_TOKEN.`,
  );
}

export function namedLab(env: NodeJS.ProcessEnv): LabClient | null {
  const url = readLabUrl(env.VKLAB_URL, 'VKLAB_URL');
  return url ? new LabClient(withGivenToken(url, env)) : null;
}

export async function localLab(
  env: NodeJS.ProcessEnv,
  wanted?: LabLifetime,
): Promise<LabClient | null> {
  const folder = dataFolder(env);
  const lab = await readLocalLab(folder, wanted);
  if (!lab) return null;
  const { url, adminToken } = lab;
  if (env.VKLAB_TOKEN?.trim() || !adminToken) return new LabClient(withGivenToken(url, env));
  return new LabClient({ url, token: adminToken, tokenSource: tokenFile(folder, 'admin') });
}

function withGivenToken(url: string, env: NodeJS.ProcessEnv): LabAddress {
  const token = readToken(env.VKLAB_TOKEN, 'VKLAB_TOKEN');
  if (!token) throw new InputError(`Set VKLAB_TOKEN to a token of the lab at ${url}.`);
  return { url, token, tokenSource: 'VKLAB_TOKEN' };
}
