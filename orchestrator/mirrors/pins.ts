import { basename } from 'node:path';
import type { Readable } from 'node:stream';
import { lines, type MirrorGit } from './git.ts';

// A pin is a ref, `refs/trees/ID` or `refs/commits/ID`, that keeps an object from git's garbage
// collection. The pins and what they reach are all that a mirror must not lose.

export interface PinChange {
  pinned: string[];
  released: string[];
}

const objectOf = (pin: string): string => basename(pin);

export async function changePins(git: MirrorGit, { pinned, released }: PinChange): Promise<void> {
  const input = lines([
    ...pinned.map((pin) => `update ${pin} ${objectOf(pin)}`),
    ...released.map((pin) => `delete ${pin}`),
  ]);
  if (!input) return;
  await git('git', ['-c', 'core.filesRefLockTimeout=10000', 'update-ref', '--stdin'], { input });
}

export async function listPins(git: MirrorGit): Promise<string[]> {
  const { stdout } = await git('git', ['for-each-ref', '--format=%(refname)']);
  return stdout.split('\n').filter(Boolean);
}

/** A pack of what these pins reach, less what the `known` ones do. */
export function packPins(git: MirrorGit, pins: string[], known: string[] = []): Readable {
  // git would leave out a commit's files only if they came with one of its children.
  const excluded = known.map(objectOf).flatMap((id) => [`^${id}`, `^${id}^{tree}`]);
  return packRevisions(git, [...pins.map(objectOf), ...excluded]);
}

export function packRevisions(git: MirrorGit, revisions: string[]): Readable {
  const args = ['pack-objects', '--revs', '--stdout', '--quiet', '--delta-base-offset'];
  const input = lines(revisions);
  return git('git', args, { input, buffer: false, encoding: 'buffer' }).readable();
}
