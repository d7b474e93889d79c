import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import type { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import pLimit from 'p-limit';
import { messageOf } from '../../core/errors.ts';
import { StoreOutage } from '../refusal.ts';
import { readIfPresent, writePrivately } from '../store/files.ts';
import type { MirrorChange } from '../store/generated/client.ts';
import { gitIn, type MirrorGit } from './git.ts';
import type { JournalEntry, MirrorJournal } from './journal.ts';
import type { MirrorPersistence } from './persistence.ts';
import { changePins, listPins, packPins } from './pins.ts';

/** In a mirror's folder: the id of the last change that it has taken in. */
const POSITION_FILE = 'vklab-change';

/**
 * For a mirror that is one replica's copy. A change goes to the journal, and every replica, its
 * author too, takes it from there. So all of them have the same pins, and any can be made anew.
 */
export class JournalPersistence implements MirrorPersistence {
  readonly #journal: MirrorJournal;
  readonly #repository: string;
  readonly #git: MirrorGit;
  readonly #positionFile: string;
  readonly #reading = pLimit(1);
  /** Writers queue here. If they waited for the journal's lock, each would hold a connection. */
  readonly #writing = pLimit(1);
  /** The packs that were made from this mirror, so that it need not download them. */
  readonly #ownPacks = new Set<string>();

  constructor(journal: MirrorJournal, repository: string, folder: string) {
    this.#journal = journal;
    this.#repository = repository;
    this.#git = gitIn(folder);
    this.#positionFile = join(folder, POSITION_FILE);
  }

  catchUp(): Promise<void> {
    return this.#reading(async () => {
      const position = await this.#position();
      // The folder may have served another lab, or this one before it had a bucket.
      if (position === 0) await this.#pinOnly([]);
      for (const change of await this.#journal.after(this.#repository, position)) {
        await this.#apply(change);
        await writePrivately(this.#positionFile, change.id);
      }
    });
  }

  async keepPack(file: string): Promise<void> {
    const pack = await this.#store(createReadStream(file));
    await this.#exclusively(() => this.#append({ pack }));
  }

  pin(pin: string): Promise<void> {
    return this.#exclusively(async () => {
      const known = await listPins(this.#git);
      if (known.includes(pin)) return;
      // Uploads are not counted on: a merge or a fetch had none, and an old one is folded away.
      const pack = await this.#store(packPins(this.#git, [pin], known));
      await this.#append({ pack, pinned: [pin] });
    });
  }

  release(pins: string[]): Promise<void> {
    return this.#exclusively(async () => {
      const known = new Set(await listPins(this.#git));
      const released = pins.filter((pin) => known.has(pin));
      if (released.length > 0) await this.#append({ released });
    });
  }

  async compact(now: Date): Promise<void> {
    if (!(await this.#journal.isWorthFolding(this.#repository, now))) return;
    // An empty change reserves the position, so that no writer waits while the whole is packed.
    const { position, pinned } = await this.#exclusively(async () => ({
      position: await this.#append({}),
      pinned: await listPins(this.#git),
    }));
    const pack = await this.#journal.storePack(packPins(this.#git, pinned));
    await this.#journal.fold(position, { pack, pinned });
  }

  #exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.#writing(() =>
      this.#journal.whileWriting(this.#repository, () => this.catchUp().then(work)),
    );
  }

  async #append(change: JournalEntry): Promise<MirrorChange> {
    const position = await this.#position();
    const row = await this.#journal.append(this.#repository, position, change);
    await this.catchUp();
    return row;
  }

  async #position(): Promise<number> {
    return this.#journal.numberOf(await readIfPresent(this.#positionFile));
  }

  async #store(content: Readable): Promise<string> {
    const pack = await this.#journal.storePack(content);
    this.#ownPacks.add(pack);
    return pack;
  }

  /** Applying a change twice does no harm. */
  async #apply({ pack, pinned, released, isWhole }: MirrorChange): Promise<void> {
    if (pack && !this.#ownPacks.delete(pack)) await this.#download(pack);
    await (isWhole ? this.#pinOnly(pinned) : changePins(this.#git, { pinned, released }));
  }

  async #pinOnly(pinned: string[]): Promise<void> {
    const kept = new Set(pinned);
    const released = (await listPins(this.#git)).filter((pin) => !kept.has(pin));
    await changePins(this.#git, { pinned, released });
  }

  async #download(pack: string): Promise<void> {
    const content = await this.#journal.openPack(pack);
    const indexing = this.#git('git', ['index-pack', '--stdin']);
    await Promise.all([pipeline(content, indexing.stdin), indexing]).catch((error: unknown) => {
      throw new StoreOutage(`Could not take source from the bucket: ${messageOf(error)}`);
    });
  }
}
