import { randomUUID } from 'node:crypto';
import type { Readable } from 'node:stream';
import { DAY_MS } from '../../core/retention.ts';
import type { FileStore } from '../files/file-store.ts';
import { StoreOutage } from '../refusal.ts';
import type { AdvisoryLocks } from '../store/advisory-locks.ts';
import type { Database } from '../store/database.ts';
import type { MirrorChange } from '../store/generated/client.ts';

const PACKS_FOLDER = 'packs';

/** A journal is folded into one change when a new replica would have this many to replay. */
const MAX_CHANGES = 500;
/** Or when released source has lain in the bucket for as long as git keeps it. */
const RELEASED_MS = 14 * DAY_MS;
/** An upload may not have been pinned yet, nor a pack recorded. */
const GRACE_MS = 3600_000;

export type JournalEntry = Partial<Pick<MirrorChange, 'pack' | 'pinned' | 'released' | 'isWhole'>>;

const ago = (now: Date, ms: number): Date => new Date(Number(now) - ms);

/** Puts a git pack in the store, and gives the name by which a change can refer to it. */
export async function storePack(files: FileStore, content: Readable): Promise<string> {
  const name = `${randomUUID()}.pack`;
  await files.put(`${PACKS_FOLDER}/${name}`, content);
  return name;
}

/** Each repository's changes in order, as rows, and the objects that they bring, as packs in the store. */
export class MirrorJournal {
  readonly #db: Database;
  readonly #files: FileStore;
  readonly #locks: AdvisoryLocks;

  constructor(db: Database, files: FileStore, locks: AdvisoryLocks) {
    this.#db = db;
    this.#files = files;
    this.#locks = locks;
  }

  async repositories(): Promise<string[]> {
    const groups = await this.#db.mirrorChange.groupBy({ by: ['repositoryName'] });
    return groups.map(({ repositoryName }) => repositoryName);
  }

  /** The number of the change with this id. 0 when there is none, as after a fold. */
  async numberOf(id: string | null): Promise<number> {
    const change = id ? await this.#db.mirrorChange.findUnique({ where: { id } }) : null;
    return change?.number ?? 0;
  }

  after(repositoryName: string, number: number): Promise<MirrorChange[]> {
    return this.#db.mirrorChange.findMany({
      where: { repositoryName, number: { gt: number } },
      orderBy: { number: 'asc' },
    });
  }

  /** Replicas take turns, since a change's pack leaves out what the changes before it have pinned. */
  whileWriting<T>(repositoryName: string, work: () => Promise<T>): Promise<T> {
    return this.#locks.whileHolding(`mirror ${repositoryName}`, work);
  }

  /** Fails if another change has followed `last`, which can happen when the lock was lost. */
  append(repositoryName: string, last: number, change: JournalEntry): Promise<MirrorChange> {
    return this.#db.mirrorChange.create({ data: { repositoryName, number: last + 1, ...change } });
  }

  async isWorthFolding(repositoryName: string, now: Date): Promise<boolean> {
    const { mirrorChange } = this.#db;
    if ((await mirrorChange.count({ where: { repositoryName } })) >= MAX_CHANGES) return true;
    const oldRelease = { released: { isEmpty: false }, at: { lt: ago(now, RELEASED_MS) } };
    return (await mirrorChange.count({ where: { repositoryName, ...oldRelease } })) > 0;
  }

  /** Replaces a change and all before it by one. A replica that is past it notices nothing. */
  async fold({ id, repositoryName, number, at }: MirrorChange, whole: JournalEntry): Promise<void> {
    const { mirrorChange } = this.#db;
    const freshUpload = {
      pinned: { isEmpty: true },
      released: { isEmpty: true },
      at: { gt: ago(at, GRACE_MS) },
    };
    await this.#db.$transaction([
      mirrorChange.update({ where: { id }, data: { ...whole, isWhole: true } }),
      mirrorChange.deleteMany({
        where: { repositoryName, number: { lt: number }, NOT: freshUpload },
      }),
    ]);
  }

  storePack(content: Readable): Promise<string> {
    return storePack(this.#files, content);
  }

  async openPack(name: string): Promise<Readable> {
    const pack = await this.#files.get(`${PACKS_FOLDER}/${name}`);
    if (pack) return pack;
    // If its change has just been folded, the next try won't ask for it.
    throw new StoreOutage(`The bucket lacks ${PACKS_FOLDER}/${name}.`);
  }

  async removeUnnamedPacks(now: Date): Promise<void> {
    const rows = await this.#db.mirrorChange.findMany({ select: { pack: true } });
    const named = new Set(rows.map(({ pack }) => pack));
    for (const [name, { writtenAt }] of await this.#files.list(PACKS_FOLDER)) {
      if (named.has(name) || writtenAt > ago(now, GRACE_MS)) continue;
      await this.#files.remove(`${PACKS_FOLDER}/${name}`);
    }
  }
}
