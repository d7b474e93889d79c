import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { git, Mirror } from './mirror.ts';

/** The folder that holds a mirror for each repository. */
export class Mirrors {
  readonly #folder: string;
  /** Two `git init` at once would fail on each other's locks. */
  readonly #opened = new Map<string, Promise<Mirror>>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  /** Makes the mirror on first use. */
  open(repository: string): Promise<Mirror> {
    const mirror = this.#opened.get(repository) ?? this.#initialise(repository);
    this.#opened.set(repository, mirror);
    return mirror;
  }

  async #initialise(repository: string): Promise<Mirror> {
    const folder = join(this.#folder, `${encodeURIComponent(repository)}.git`);
    try {
      await mkdir(this.#folder, { recursive: true, mode: 0o700 });
      await git('git', ['init', '--quiet', '--bare', '--template=', folder]);
      return new Mirror(folder);
    } catch (error) {
      this.#opened.delete(repository);
      throw error;
    }
  }
}
