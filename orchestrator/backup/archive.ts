import { once } from 'node:events';
import { createReadStream, createWriteStream } from 'node:fs';
import { open, readdir } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { Header, Pack, ReadEntry, Unpack } from 'tar';
import { InputError, LabError, messageOf } from '../../core/errors.ts';
import { nullIfAbsent } from '../files/folder-store.ts';

/** A year's tables are gigabytes, and each piece of them is a trip to another thread. */
export const PIECE_BYTES = 2 ** 20;

/** A file or a folder on the disk, and its name in an archive. */
interface DiskMember {
  name: string;
  file: string;
  isFolder: boolean;
}

/** A file that is read from elsewhere when its turn comes. */
export interface StreamedMember {
  name: string;
  size: number;
  mtime: Date;
  read: () => AsyncIterable<Buffer>;
}

export type ArchiveMember = DiskMember | StreamedMember;

/** What is under `root`, or under one of its folders. git needs even its empty folders. */
export async function membersOf(root: string, folder = ''): Promise<ArchiveMember[]> {
  const options = { recursive: true, withFileTypes: true } as const;
  const entries = (await readdir(join(root, folder), options).catch(nullIfAbsent)) ?? [];
  return entries.map((entry) => {
    const file = join(entry.parentPath, entry.name);
    return { name: relative(root, file), file, isFolder: entry.isDirectory() };
  });
}

/** Writes a private .tar.gz. Each file goes in as long as it was when its turn came. */
export async function writeArchive(
  members: ArchiveMember[],
  file: string,
  signal: AbortSignal,
): Promise<void> {
  const output = createWriteStream(file, { mode: 0o600, flush: true });
  const pack = new Pack({ portable: true });
  await Promise.all([
    pipeline(pack, createGzip({ level: 3, chunkSize: PIECE_BYTES }), output, { signal }),
    fill(),
  ]);

  async function fill(): Promise<void> {
    for (const member of members) {
      if ('read' in member) await addStream(pack, member, signal);
      else if (member.isFolder) addFolder(pack, member);
      else await addFile(pack, member, signal);
    }
    pack.end();
  }
}

function addFolder(pack: Pack, { name }: DiskMember): void {
  const entry = new ReadEntry(new Header({ path: name, type: 'Directory', mode: 0o700, size: 0 }));
  pack.add(entry);
  entry.end();
}

/** tar's own reader fails on a file that grows, as the log of a running job does. */
async function addFile(pack: Pack, { name, file }: DiskMember, signal: AbortSignal): Promise<void> {
  // An upload that was under way has been renamed since the listing.
  const handle = await open(file).catch(nullIfAbsent);
  if (!handle) return;
  try {
    const { size, mtime } = await handle.stat();
    const read = (): Readable =>
      size > 0
        ? handle.createReadStream({ end: size - 1, highWaterMark: PIECE_BYTES })
        : Readable.from([]);
    await addStream(pack, { name, size, mtime, read }, signal);
  } finally {
    await handle.close();
  }
}

async function addStream(pack: Pack, member: StreamedMember, signal: AbortSignal): Promise<void> {
  const { name, size, mtime } = member;
  const entry = new ReadEntry(new Header({ path: name, type: 'File', mode: 0o600, size, mtime }));
  pack.add(entry);
  for await (const chunk of member.read()) {
    if (!entry.write(chunk)) await once(entry, 'drain', { signal });
  }
  if (entry.remain > 0) throw new LabError(`${name} shrank while it was read. Try again.`);
  entry.end();
}

/** Unpacks the files and folders under these top-level names. gzip's checksum vouches for them. */
export async function readArchive(
  file: string,
  into: { folder: string; names: string[] },
  signal: AbortSignal,
): Promise<void> {
  const unpack = new Unpack({
    cwd: into.folder,
    strict: true,
    preserveOwner: false,
    filter: (path, entry) =>
      'type' in entry &&
      ['File', 'Directory'].includes(entry.type) &&
      into.names.includes(path.split('/')[0] ?? ''),
  });
  try {
    await pipeline(createReadStream(file), createGunzip({ chunkSize: PIECE_BYTES }), unpack, {
      signal,
    });
  } catch (error) {
    signal.throwIfAborted();
    throw explain(file, error as NodeJS.ErrnoException);
  }
}

function explain(file: string, error: NodeJS.ErrnoException): Error {
  const reason = messageOf(error);
  if (error.code === 'Z_BUF_ERROR') {
    return new InputError(`${file} is cut off: it ends before the backup does. Copy it again.`);
  }
  if (/^(Z|TAR)_/.test(error.code ?? '')) {
    return new InputError(`${file} is damaged, or is not a backup of vklab (${reason}).`);
  }
  return new LabError(`Could not unpack ${file}: ${reason}`);
}
