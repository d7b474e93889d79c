import { InputError, messageOf } from '../errors.ts';
import { twinOfBanner } from './from-banner.ts';
import { twinOfProfile } from './from-profile.ts';
import { nameFor, type Twin } from './twin.ts';

/** Reads a file in the Vulkan Profiles format, or a log with ggml's banner in it. */
export function parseTwin(text: string, fileName: string): Twin {
  try {
    return twinIn(text.trim(), fileName);
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    throw new InputError(`${fileName} is not a twin: ${error.message}.`);
  }
}

function twinIn(text: string, fileName: string): Twin {
  const stem = (fileName.split(/[\\/]/).at(-1) ?? '').replace(/\.json$/i, '');
  const isText = !text.includes('\0');
  if (isText && text.startsWith('{')) return twinOfProfile(jsonIn(text), nameFor(stem));
  const twin = twinOfBanner(text);
  if (twin) return twin;
  if (!isText) throw new InputError('it is not text. Save it as UTF-8');
  throw new InputError('it holds neither a Vulkan profile nor a line like `ggml_vulkan: 0 = ...`');
}

function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(messageOf(error));
  }
}
