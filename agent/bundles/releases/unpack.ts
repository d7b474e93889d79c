import { createReadStream, existsSync } from 'node:fs';
import { chmod, mkdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import StreamZip from 'node-stream-zip';
import { messageOf } from '../../../core/errors.ts';
import { isUrl, type Model } from '../../../core/options/model-source.ts';
import { MAX_UNPACKED_BYTES } from '../../../core/protocol/build.ts';
import { size } from '../../../core/text-format.ts';
import { renameUnlessPresent } from '../../../filesystem/atomic-write.ts';
import { checksumOf, downloadOnce } from '../../cache/download.ts';
import { touch } from '../../cache/lru-folders.ts';
import { unpack, withStaging } from '../../cache/tar-archive.ts';

export interface ReleaseCache {
  /** Where archives are kept unpacked. */
  kept: string;
  signal: AbortSignal;
}

/** The folder of an archive's contents. It is unpacked once, unless it is a folder. */
export async function unpackOnce(
  { source, sha256: expected }: Model,
  { kept, signal }: ReleaseCache,
): Promise<string> {
  const isLocal = !isUrl(source) || !expected;
  if (isLocal && !expected && (await stat(source)).isDirectory()) return resolve(source);
  const sha256 = isLocal ? await checksumOf(source, expected, signal) : expected;
  const place = join(kept, sha256);
  if (!existsSync(place)) {
    await withStaging(kept, async (staging) => {
      const download = { file: join(staging, 'archive'), sha256 };
      const file = isLocal ? source : await downloadOnce(source, download, signal);
      const contents = join(staging, 'contents');
      await ((await isZip(file)) ? unzip(file, contents) : unpack(file, sha256, contents));
      await renameUnlessPresent(contents, place);
    });
  }
  await touch(place);
  return place;
}

async function isZip(file: string): Promise<boolean> {
  return (await text(createReadStream(file, { end: 3 }))) === 'PK\x03\x04';
}

/** The library refuses a path that leads out of the folder, and makes no links. */
async function unzip(file: string, folder: string): Promise<void> {
  const zip = new StreamZip.async({ file });
  try {
    const entries = await zip.entries().catch((error: unknown) => {
      throw new Error(`it is no archive: ${messageOf(error)}`);
    });
    const files = Object.values(entries).filter(({ isFile }) => isFile);
    if (files.reduce((bytes, entry) => bytes + entry.size, 0) > MAX_UNPACKED_BYTES) {
      throw new Error(`it unpacks to more than ${size(MAX_UNPACKED_BYTES)}`);
    }
    await mkdir(folder);
    await zip.extract(null, folder);
    // A zip need not say which of its files are programs.
    for (const { name } of files) await chmod(join(folder, name), 0o755);
  } finally {
    // One that could not be opened says so again here.
    await zip.close().catch(() => {});
  }
}
