import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Transaction } from '../store/database.ts';
import { git, gitIn } from './git.ts';
import type { MirrorJournal } from './journal.ts';
import { JournalPersistence } from './journal-persistence.ts';
import { Mirror } from './mirror.ts';
import { localPersistence } from './persistence.ts';

export const MIRRORS_FOLDER = 'repositories';

const SUFFIX = '.git';

/** The repository whose mirror is in a folder of this name. */
export function repositoryIn(folderName: string): string {
  return decodeURIComponent(folderName.slice(0, -SUFFIX.length));
}

/** A mirror keeps its name when its repository is renamed. */
export async function mirrorNameOf(db: Transaction, name: string): Promise<string> {
  return (await db.repositoryName.findUnique({ where: { name } }))?.mirror ?? name;
}

/** Gives the name of a repository's mirror. */
type MirrorNaming = (repository: string) => Promise<string>;

/** The folder that holds a mirror for each repository. With a journal, they are copies of that. */
export class Mirrors {
  readonly #folder: string;
  readonly #journal: MirrorJournal | undefined;
  readonly #nameOf: MirrorNaming;
  /** Two `git init` at once would fail on each other's locks. */
  readonly #opened = new Map<string, Promise<Mirror>>();

  constructor(
    folder: string,
    journal?: MirrorJournal,
    nameOf: MirrorNaming = async (name) => name,
  ) {
    this.#nameOf = nameOf;
    this.#folder = folder;
    this.#journal = journal;
  }

  /** Makes the mirror on first use. It holds all that any replica has stored until now. */
  async open(repository: string): Promise<Mirror> {
    return this.#open(await this.#nameOf(repository));
  }

  /** Those of all repositories that replicas share. */
  async openShared(): Promise<Mirror[]> {
    const mirrors: Mirror[] = [];
    for (const name of (await this.#journal?.repositories()) ?? []) {
      mirrors.push(await this.#open(name));
    }
    return mirrors;
  }

  /** Frees the room that released source takes in the bucket. */
  async compact(now: Date): Promise<void> {
    for (const { persistence } of await this.openShared()) await persistence.compact(now);
    await this.#journal?.removeUnnamedPacks(now);
  }

  async #open(name: string): Promise<Mirror> {
    const opening = this.#opened.get(name) ?? this.#initialise(name);
    this.#opened.set(name, opening);
    const mirror = await opening;
    await mirror.persistence.catchUp();
    return mirror;
  }

  async #initialise(name: string): Promise<Mirror> {
    const folder = join(this.#folder, `${encodeURIComponent(name)}${SUFFIX}`);
    try {
      await mkdir(this.#folder, { recursive: true, mode: 0o700 });
      await git('git', ['init', '--quiet', '--bare', '--template=', folder]);
      const persistence = this.#journal
        ? new JournalPersistence(this.#journal, name, folder)
        : localPersistence(gitIn(folder));
      return new Mirror(folder, persistence);
    } catch (error) {
      this.#opened.delete(name);
      throw error;
    }
  }
}
