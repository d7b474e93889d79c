import { InputError } from '../../core/errors.ts';
import { readLocalLab, tokenFile } from '../../orchestrator/local-lab.ts';
import { dataFolder } from '../installation.ts';
import type { LabAddress } from './connection.ts';
import { LabClient } from './lab-client.ts';

/** The lab at `VKLAB_URL`, else the one that serves from the data folder, else null. */
export async function labFromEnvironment(env: NodeJS.ProcessEnv): Promise<LabClient | null> {
  return namedLab(env) ?? (await localLab(env));
}

export function namedLab(env: NodeJS.ProcessEnv): LabClient | null {
  const text = env.VKLAB_URL?.trim();
  if (!text) return null;
  const url = URL.parse(text);
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new InputError(`VKLAB_URL must begin with http:// or https://, but is "${text}".`);
  }
  return new LabClient(withGivenToken(url.origin + url.pathname.replace(/\/+$/, ''), env));
}

export async function localLab(env: NodeJS.ProcessEnv): Promise<LabClient | null> {
  const folder = dataFolder(env);
  const lab = await readLocalLab(folder);
  if (!lab) return null;
  const { url, adminToken } = lab;
  if (env.VKLAB_TOKEN?.trim() || !adminToken) return new LabClient(withGivenToken(url, env));
  return new LabClient({ url, token: adminToken, tokenSource: tokenFile(folder, 'admin') });
}

function withGivenToken(url: string, env: NodeJS.ProcessEnv): LabAddress {
  const token = env.VKLAB_TOKEN?.trim();
  if (!token) throw new InputError(`Set VKLAB_TOKEN to a token of the lab at ${url}.`);
  // fetch would refuse the header with a message that quotes it.
  if (!/^[!-~]+$/.test(token)) {
    throw new InputError('VKLAB_TOKEN holds spaces or other characters that no token has.');
  }
  return { url, token, tokenSource: 'VKLAB_TOKEN' };
}
