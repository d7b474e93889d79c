import type { MirrorGit } from './git.ts';
import { changePins } from './pins.ts';

/** Stores the changes to a mirror so that they are not lost. Every change goes through it. */
export interface MirrorPersistence {
  /** Takes in what other replicas have changed. */
  catchUp(): Promise<void>;
  /** For an upload that is in the mirror, and that a later request will pin. */
  keepPack(file: string): Promise<void>;
  pin(pin: string): Promise<void>;
  release(pins: string[]): Promise<void>;
  /** Frees the room that old changes take outside the mirror. */
  compact(now: Date): Promise<void>;
}

/** For a lab with no bucket, whose mirror is the only copy. */
export function localPersistence(git: MirrorGit): MirrorPersistence {
  const nothing = async (): Promise<void> => {};
  return {
    catchUp: nothing,
    keepPack: nothing,
    pin: (pin) => changePins(git, { pinned: [pin], released: [] }),
    release: (pins) => changePins(git, { pinned: [], released: pins }),
    compact: nothing,
  };
}
