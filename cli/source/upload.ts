import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { MAX_PACK_BYTES } from '../../core/protocol/run.ts';
import type { LabClient } from '../client/lab-client.ts';
import { because, type Git } from './git.ts';
import type { Source } from './source.ts';

/** Gives the lab what it lacks of the two trees. History stays here. */
export async function uploadSource(
  lab: LabClient,
  source: Source,
  signal: AbortSignal,
): Promise<void> {
  const known = await lab.knownTrees(source.repository, signal);
  const pack = await packSource(source, known);
  if (pack !== null) await lab.uploadPack(source.repository, pack, signal);
}

/** Writes a pack of both sides less the `known` trees. Null when those are all that is needed. */
export async function packSource(source: Source, known: string[]): Promise<string | null> {
  const { git, folder } = source.scratch;
  const wanted = [source.base.tree, source.head.tree].filter((tree) => !known.includes(tree));
  if (wanted.length === 0) return null;

  const shared = await treesAtHand(git, known);
  const revisions = [...wanted, ...shared.map((tree) => `^${tree}`)];
  const stem = join(folder, 'source');
  const name = await git
    .text(['pack-objects', '--quiet', '--revs', stem], asLines(revisions))
    .catch(because('Cannot pack the source'));
  const pack = `${stem}-${name}.pack`;
  if ((await stat(pack)).size <= MAX_PACK_BYTES) return pack;
  throw new InputError(`The source exceeds the ${MAX_PACK_BYTES / 2 ** 30} GiB that a lab takes.`);
}

/** The lab also holds other people's trees, and git can leave out only what it can read. */
async function treesAtHand(git: Git, trees: string[]): Promise<string[]> {
  const answers = await git
    .with({ GIT_NO_LAZY_FETCH: '1' })
    .text(['cat-file', '--batch-check=%(objectname)'], asLines(trees));
  return answers.split('\n').filter((line) => trees.includes(line));
}

function asLines(items: string[]): string {
  return items.map((item) => `${item}\n`).join('');
}
