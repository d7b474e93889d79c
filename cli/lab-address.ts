import { InputError } from '../core/errors.ts';

/** A lab's URL as a person typed it, without its trailing slash. `source` says where they did. */
export function readLabUrl(typed: string | undefined, source: string): string | undefined {
  const text = typed?.trim();
  if (!text) return undefined;
  const url = URL.parse(text);
  if (!url || !['http:', 'https:'].includes(url.protocol)) {
    throw new InputError(`${source} must begin with http:// or https://, but is "${text}".`);
  }
  return url.origin + url.pathname.replace(/\/+$/, '');
}

export function readToken(typed: string | undefined, source: string): string | undefined {
  const token = typed?.trim();
  if (!token) return undefined;
  // fetch would refuse the header with a message that quotes it.
  if (!/^[!-~]+$/.test(token)) {
    throw new InputError(`${source} holds spaces or other characters that no token has.`);
  }
  return token;
}
