import { randomUUID } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { readdir, readlink, stat } from 'node:fs/promises';
import { basename, posix, relative, resolve, sep } from 'node:path';
import { pipeline } from 'node:stream';
import { createGzip } from 'node:zlib';
import { join, quote } from 'shlex';
import { sha256Of } from '../../../filesystem/checksum.ts';
import { keyOf } from '../../cache/lru-folders.ts';
import type { RemoteShell } from './shell.ts';

/** How many of each kind stay. A job needs two bundles and the layer, and the probe and its models. */
const KEPT = { folders: 8, files: 16 };

/** What a board reads or writes in a second, at the least. */
const SLOWEST_BYTES = 2 ** 21;

/**
 * `offer` prints the number of a file that must be sent. It trusts no file for being there, since a
 * power cut or tested code may have damaged it. Android allows its shell no hard links.
 */
const FUNCTIONS = `digest() { sha256sum || sha256 || shasum -a 256; } 2>/dev/null
holds() {
  [ -f "$1" ] && [ $(wc -c <"$1") = "$2" ] || return
  case $(digest <"$1") in "$3"*) ;; *) return 1 ;; esac
}
offer() {
  holds "$2" "$3" "$4" && return
  rm -f "$2"
  for earlier in ../*/"$2"; do
    holds "$earlier" "$3" "$4" && cp -p "$earlier" "$2" && return
  done
  echo "$1"
}`;

/** Removes what lay unused for a week, and scratch folders that a lost connection left behind. */
export function sweepScript(root: string): string {
  const drop = (folder: string, days: number): string =>
    `find ${quote(posix.join(root, folder))} -mindepth 1 -maxdepth 1 -mtime +${days} -exec rm -rf {} +`;
  return `{ ${drop('folders', 6)}; ${drop('files', 6)}; ${drop('scratch', 0)}; } 2>/dev/null`;
}

/** What one agent has pushed to a host, each thing in a folder that is named for its contents. */
export class RemoteFileCache {
  readonly #shell: RemoteShell;
  readonly #root: string;
  readonly #signal: AbortSignal;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(shell: RemoteShell, root: string, signal: AbortSignal) {
    this.#shell = shell;
    this.#root = root;
    this.#signal = signal;
  }

  /** Sends only the files that the host doesn't have. Tasks that want the same take turns. */
  push(path: string): Promise<string> {
    const pushed = this.#queue.then(async () => this.#push(await contentsOf(path)));
    this.#queue = pushed.catch(() => {});
    return pushed;
  }

  async #push(contents: PushedContents): Promise<string> {
    const { isFolder, files, links } = contents;
    const kind = isFolder ? 'folders' : 'files';
    const key = keyOf(
      files.map(({ name, sha256 }) => [name, sha256]),
      links,
    );
    const folder = posix.join(this.#root, kind, key);
    const script = prepareScript(folder, KEPT[kind], contents);
    const extraSeconds = secondsFor(files) * 2;
    const signal = this.#signal;
    const missing = await this.#shell.lines('store files', script, { extraSeconds, signal });
    for (const file of files.filter((_, number) => missing.includes(String(number)))) {
      await this.#send(file, posix.join(folder, file.name));
    }
    return isFolder ? folder : posix.join(folder, String(files[0]?.name));
  }

  /** gunzip checks that all of the file has come. */
  async #send(file: PushedFile, destination: string): Promise<void> {
    const partial = quote(`${destination}.${randomUUID()}`);
    const script = [
      `gunzip >${partial} && chmod 755 ${partial} && mv ${partial} ${quote(destination)} && exit`,
      `rm -f ${partial}; exit 1`,
    ].join('\n');
    const input = pipeline(createReadStream(file.source), createGzip({ level: 1 }), () => {});
    const options = { input, extraSeconds: secondsFor([file]), signal: this.#signal };
    await this.#shell.bytes(`store ${file.name}`, script, options);
  }
}

function secondsFor(files: PushedFile[]): number {
  return Math.floor(files.reduce((sum, { bytes }) => sum + bytes, 0) / SLOWEST_BYTES);
}

function prepareScript(folder: string, kept: number, { files, links }: PushedContents): string {
  const parents = [...files, ...links].map(({ name }) => posix.dirname(posix.join(folder, name)));
  return [
    FUNCTIONS,
    `${join(['mkdir', '-p', ...new Set([folder, ...parents])])} && cd ${quote(folder)} || exit`,
    `touch . && (cd .. && rm -rf $(ls -t | tail -n +${kept + 1}))`,
    ...links.map(({ name, target }) => {
      const link = quote(`./${name}`);
      return `[ -h ${link} ] || ln -s -- ${quote(target)} ${link} || exit`;
    }),
    ...files.map(({ name, bytes, sha256 }, number) =>
      join(['offer', String(number), `./${name}`, String(bytes), sha256]),
    ),
  ].join('\n');
}

interface PushedFile {
  /** Within its folder, with `/` between the parts. */
  name: string;
  source: string;
  bytes: number;
  sha256: string;
}

/** All that a folder holds, or one file as if it were alone in a folder. */
interface PushedContents {
  isFolder: boolean;
  files: PushedFile[];
  links: { name: string; target: string }[];
}

/** Links are not followed, since an untrusted build may have made them. */
async function contentsOf(path: string): Promise<PushedContents> {
  if (!(await stat(path)).isDirectory()) {
    return { isFolder: false, files: [await describeFile(basename(path), path)], links: [] };
  }
  const contents: PushedContents = { isFolder: true, files: [], links: [] };
  const entries = await readdir(path, { recursive: true, withFileTypes: true });
  for (const entry of entries.sort((a, b) => a.name.localeCompare(b.name))) {
    const source = resolve(entry.parentPath, entry.name);
    const name = relative(path, source).replaceAll(sep, '/');
    if (entry.isFile()) contents.files.push(await describeFile(name, source));
    if (entry.isSymbolicLink()) contents.links.push({ name, target: await readlink(source) });
  }
  return contents;
}

async function describeFile(name: string, source: string): Promise<PushedFile> {
  const sha256 = await sha256Of(source);
  return { name, source, bytes: (await stat(source)).size, sha256 };
}
