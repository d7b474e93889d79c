import { createReadStream, type Stats } from 'node:fs';
import { mkdir, rm, symlink } from 'node:fs/promises';
import { join, win32 } from 'node:path';
import { create, extract, Parser, type ReadEntry } from 'tar';
import { isDiskFull, LabError, messageOf } from '../../core/errors.ts';
import { MAX_UNPACKED_BYTES } from '../../core/protocol/build.ts';
import { sha256Of } from '../../filesystem/checksum.ts';
import { makeTemporaryFolder } from '../../filesystem/temporary-folders.ts';
import { withHolds } from './lru-folders.ts';

/** What is wrong lies in the archive, and not with this machine. */
export class BadArchive extends LabError {}

const MAX_ENTRIES = 10_000;
const LIMIT = `${MAX_UNPACKED_BYTES / 2 ** 30} GiB`;
const KINDS = ['File', 'Directory', 'SymbolicLink', 'Link'];

/** Does some work with archives in an empty folder, and blames a full disk on this machine. */
export async function withStaging<T>(
  parent: string,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  let folder: string | undefined;
  try {
    await mkdir(parent, { recursive: true });
    return await withHolds(async (hold) => {
      folder = await makeTemporaryFolder('staging', parent);
      hold(folder);
      return work(folder);
    });
  } catch (error) {
    if (!isDiskFull(error)) throw error;
    throw new LabError(`This machine's disk is full: ${parent} has no room for a bundle.`);
  } finally {
    // After a failure, tar may still be writing.
    if (folder) await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Packs all of a folder, with its links as links, and gives the archive's checksum. */
export async function pack(folder: string, file: string): Promise<string> {
  let bytes = 0;
  const filter = (_path: string, { size }: Stats | ReadEntry): boolean => {
    bytes += size;
    return bytes <= MAX_UNPACKED_BYTES;
  };
  // A task waits for this, and the next levels save little.
  const gzip = { level: 1 };
  await create({ file, cwd: folder, gzip, portable: true, noMtime: true, strict: true, filter }, [
    '.',
  ]);
  if (bytes > MAX_UNPACKED_BYTES) throw new LabError(`The bundle is larger than ${LIMIT}.`);
  return sha256Of(file);
}

/** Writes nothing until all of the archive has been found in order. */
export async function unpack(file: string, sha256: string, folder: string): Promise<void> {
  if ((await sha256Of(file)) !== sha256) {
    throw new BadArchive('it is corrupt: its checksum is not the one that its builder stated');
  }
  await inspect(file);
  await mkdir(folder);
  await extractInto(folder, file).catch((error: unknown) => {
    throw isDiskFull(error) ? error : new BadArchive(`it can't be unpacked: ${messageOf(error)}`);
  });
}

async function extractInto(folder: string, file: string): Promise<void> {
  const links: ReadEntry[] = [];
  const filter = (_path: string, entry: Stats | ReadEntry): boolean => {
    // Nothing from another machine is to be setuid, or anyone else's to change.
    entry.mode = (entry.mode ?? 0) & 0o755;
    if (!('type' in entry) || entry.type !== 'SymbolicLink') return true;
    links.push(entry);
    return false;
  };
  await extract({ file, cwd: folder, strict: true, preserveOwner: false, filter });
  // tar refuses a link to a link, which is how a versioned library is named.
  for (const { path, linkpath = '' } of links) await symlink(linkpath, join(folder, path));
}

function inspect(file: string): Promise<void> {
  const source = createReadStream(file);
  const total = { entries: 0, bytes: 0 };
  return new Promise<void>((resolve, reject) => {
    const refuse = (problem: string): void => reject(new BadArchive(problem));
    const onReadEntry = (entry: ReadEntry): void => {
      total.entries += 1;
      total.bytes += entry.size;
      if (total.bytes > MAX_UNPACKED_BYTES) refuse(`it unpacks to more than ${LIMIT}`);
      if (total.entries > MAX_ENTRIES) refuse(`it holds more than ${MAX_ENTRIES} files`);
      const problem = problemOf(entry);
      if (problem) refuse(problem);
      entry.resume();
    };
    const parser = new Parser({ strict: true, onReadEntry });
    parser.on('error', (error) => refuse(`it is no archive: ${messageOf(error)}`));
    parser.on('end', resolve);
    source.on('error', reject).pipe(parser);
  }).finally(() => source.destroy());
}

function problemOf({ path, type, linkpath }: ReadEntry): string | null {
  const name = JSON.stringify(path.slice(0, 200));
  if (leadsOut(path)) return `it holds a path outside its folder, ${name}`;
  if (!KINDS.includes(type)) return `${name} is no file, folder or link`;
  return linkpath && leadsOut(linkpath) ? `the link ${name} may lead outside its folder` : null;
}

/** A `..` that seems to stay inside can still leave, by way of a link. Windows knows both slashes. */
function leadsOut(path: string): boolean {
  return win32.parse(path).root !== '' || path.split(/[\\/]/).includes('..');
}
