import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { InputError } from '../../core/errors.ts';
import { MAX_PACK_BYTES } from '../../core/protocol/run.ts';
import { makeTemporaryFolder } from '../../filesystem/temporary-folders.ts';
import { decodeText } from '../../filesystem/text-decoding.ts';
import { RequestRefusal } from '../refusal.ts';
import { CommitHistory } from './commit-history.ts';
import { gitIn, lines, type MirrorGit } from './git.ts';
import type { MirrorPersistence } from './persistence.ts';
import { packRevisions } from './pins.ts';

const MAX_DIFF_BYTES = 2 ** 20;

export interface TreeFile {
  path: string;
  id: string;
  bytes: number;
}

/** A bare git repository of source trees, and of any history that was fetched. Every id given to it is full hex. */
export class Mirror {
  readonly history: CommitHistory;
  readonly persistence: MirrorPersistence;
  readonly #folder: string;
  readonly #git: MirrorGit;

  constructor(folder: string, persistence: MirrorPersistence) {
    this.persistence = persistence;
    this.#folder = folder;
    this.#git = gitIn(folder);
    this.history = new CommitHistory(this.#git, persistence);
  }

  /** Takes in all of a pack or none of it. */
  async receivePack(pack: Readable): Promise<void> {
    const incoming = await makeTemporaryFolder('incoming', this.#folder);
    try {
      const checks = ['--strict', '--fix-thin', `--max-input-size=${MAX_PACK_BYTES}`];
      const args = ['index-pack', '--stdin', ...checks, join(incoming, 'new.pack')];
      const indexing = this.#git('git', args, { reject: false });
      // Not a pipeline, which would cut the connection before a refusal could be sent.
      pack.on('error', () => indexing.kill()).pipe(indexing.stdin);
      const { failed, stdout, stderr } = await indexing;
      if (failed) throw refusalOf(stderr);
      const name = join(this.#folder, 'objects', 'pack', stdout.replace('\t', '-').slice(0, 45));
      // git finds a pack by its index, so that moves last.
      for (const kind of ['pack', 'idx']) {
        await rename(join(incoming, `new.${kind}`), `${name}.${kind}`);
      }
      await this.persistence.keepPack(`${name}.pack`);
    } finally {
      // git stops reading at the first fault, but a client reads no reply until it has sent all.
      pack.unpipe().resume();
      await rm(incoming, { recursive: true, force: true });
    }
  }

  /** Those of the ids that name a tree in here. Packs are checked strictly, so it is complete. */
  async treesAmong(ids: string[]): Promise<string[]> {
    const format = '--batch-check=%(objecttype)';
    const { stdout } = await this.#git('git', ['cat-file', format], { input: lines(ids) });
    const types = stdout.split('\n');
    return ids.filter((_, index) => types[index] === 'tree');
  }

  /** Keeps a tree from git's garbage collection. */
  async pin(tree: string): Promise<void> {
    await this.persistence.pin(`refs/trees/${tree}`);
  }

  /** Undoes the pins of these trees and commits. git then drops what nothing has reached for two weeks. */
  async release(ids: string[]): Promise<void> {
    await this.persistence.release(ids.flatMap((id) => [`refs/trees/${id}`, `refs/commits/${id}`]));
    await this.#git('git', ['-c', 'gc.autoDetach=false', 'gc', '--auto', '--quiet']);
  }

  /** A pack of the trees, less all that the trees in `have` hold. */
  async pack(trees: string[], have: string[]): Promise<Readable> {
    const shared = await this.treesAmong(have);
    return packRevisions(this.#git, [...trees, ...shared.map((tree) => `^${tree}`)]);
  }

  async changedFiles(base: string, head: string): Promise<string[]> {
    const { stdout } = await this.#git('git', ['diff-tree', '-r', '-z', '--name-only', base, head]);
    return stdout.split('\0').filter(Boolean);
  }

  /** These files' changes, with two lines of context. Null if they are too long to read. */
  async diff(base: string, head: string, paths: string[]): Promise<string | null> {
    if (paths.length === 0) return '';
    const args = ['--literal-pathspecs', 'diff-tree', '-r', '--text', '-U2', base, head, '--'];
    const options = { maxBuffer: MAX_DIFF_BYTES, reject: false };
    const { failed, stdout } = await this.#git('git', [...args, ...paths], options);
    return failed ? null : stdout;
  }

  async files(tree: string): Promise<TreeFile[]> {
    const { stdout } = await this.#git('git', ['ls-tree', '-r', '-l', '-z', tree]);
    return stdout.split('\0').flatMap((entry) => {
      const [, id, bytes, path] = /^\d+ blob (\w+) +(\d+)\t(.+)$/s.exec(entry) ?? [];
      return id && path ? [{ path, id, bytes: Number(bytes) }] : [];
    });
  }

  /** The files' text by path. */
  async read(files: TreeFile[]): Promise<Map<string, string>> {
    const { stdout } = await this.#git('git', ['cat-file', '--batch='], {
      input: lines(files.map(({ id }) => id)),
      encoding: 'buffer',
      stripFinalNewline: false,
    });
    const texts = new Map<string, string>();
    // Each file stands between an empty header line and a closing line break.
    let start = 1;
    for (const { path, bytes } of files) {
      texts.set(path, decodeText(stdout.subarray(start, start + bytes)));
      start += bytes + 2;
    }
    return texts;
  }
}

function refusalOf(stderr: string): Error {
  return /No space left on device|Disk quota exceeded|Out of diskspace/.test(stderr)
    ? new RequestRefusal(507, "The lab's disk is full, so it can't keep the source.")
    : new InputError(`git refused the pack: ${stderr.slice(0, 1000)}`);
}
