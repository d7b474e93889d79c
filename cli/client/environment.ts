import { InputError } from '../../core/errors.ts';
import type { LabAddress } from './connection.ts';
import { LabClient } from './lab-client.ts';

/** The lab that this environment points at, or null when it names none. */
export async function labFromEnvironment(env: NodeJS.ProcessEnv): Promise<LabClient | null> {
  const address = namedLab(env);
  return address && new LabClient(address);
}

function namedLab(env: NodeJS.ProcessEnv): LabAddress | null {
  const text = env.VKLAB_URL?.trim();
  if (!text) return null;
  const url = URL.parse(text);
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new InputError(`VKLAB_URL must begin with http:// or https://, but is "${text}".`);
  }
  const token = env.VKLAB_TOKEN?.trim();
  if (!token) throw new InputError(`Set VKLAB_TOKEN to a token of the lab at ${url.origin}.`);
  if (!/^[!-~]+$/.test(token)) {
    throw new InputError('VKLAB_TOKEN holds spaces or other characters that no token has.');
  }
  return { url: url.origin + url.pathname.replace(/\/+$/, ''), token, tokenSource: 'VKLAB_TOKEN' };
}
