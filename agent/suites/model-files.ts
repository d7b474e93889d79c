import { createHash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { stat, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { type GgufHeader, MAX_HEADER_BYTES, readGgufHeader } from '../../core/ggml/gguf-header.ts';
import { isTinyModel, type TinyModel, tinyModel } from '../../core/ggml/tiny-models.ts';
import { isUrl, type Model } from '../../core/options/model-source.ts';
import type { TimingProblem } from '../../core/protocol/timing.ts';
import { makeAtomically } from '../../filesystem/atomic-write.ts';
import { causeOf, checksumOf, downloadOnce, WrongChecksum } from '../cache/download.ts';
import { touch } from '../cache/lru-folders.ts';
import type { LaunchContext } from './run-program.ts';

/** A model's file on this machine, or why there is none. A URL is fetched into `folder`, once. */
export async function obtainModel(
  { source, sha256 }: Model,
  folder: string,
  signal: AbortSignal,
  { mayDownload = true } = {},
): Promise<string | TimingProblem> {
  try {
    if (isTinyModel(source)) return await generateOnce(source, folder);
    if (isUrl(source) && sha256) {
      return await downloadOnce(
        source,
        { file: join(folder, `${sha256}.gguf`), sha256, mayDownload },
        signal,
      );
    }
    const file = resolve(source);
    if (!(await stat(file)).isFile()) throw new Error('it is not a file');
    if (sha256) await checksumOf(file, sha256, signal);
    return file;
  } catch (error) {
    signal.throwIfAborted();
    return error instanceof WrongChecksum
      ? { kind: 'wrong-checksum', detail: `The model's ${error.message}.` }
      : unreadable(error);
  }
}

/** It is kept by its checksum, as a download is, so another version of vklab makes its own. */
async function generateOnce(name: TinyModel, folder: string): Promise<string> {
  const bytes = Buffer.concat(tinyModel(name));
  const file = join(folder, `${createHash('sha256').update(bytes).digest('hex')}.gguf`);
  if (!existsSync(file)) {
    await makeAtomically(file, (partial) => writeFile(partial, bytes, { flush: true }));
  }
  await touch(file);
  return file;
}

/** Each model's file on the device's host by its source, or why there is none. */
export async function placeModels(
  models: Model[],
  folder: string,
  { transport, progress, signal, mayDownload }: LaunchContext,
): Promise<Map<string, string | TimingProblem>> {
  const placed = new Map<string, string | TimingProblem>();
  for (const model of models) {
    progress({ activity: 'fetching models', done: placed.size, total: models.length });
    const file = await obtainModel(model, folder, signal, { mayDownload });
    // The file alone: a sandbox must not see what lies beside it.
    placed.set(model.source, typeof file === 'string' ? await transport.push(file) : file);
  }
  return placed;
}

/** A model's header, or why there is none. The model itself need not travel to the host. */
export async function readModelHeader(
  model: Model,
  folder: string,
  { signal, mayDownload }: LaunchContext,
): Promise<GgufHeader | TimingProblem> {
  const file = await obtainModel(model, folder, signal, { mayDownload });
  if (typeof file !== 'string') return file;
  try {
    return readGgufHeader(await buffer(createReadStream(file, { end: MAX_HEADER_BYTES })));
  } catch (error) {
    return unreadable(error);
  }
}

function unreadable(error: unknown): TimingProblem {
  return { kind: 'no-model', detail: `The model could not be read: ${causeOf(error)}.` };
}
