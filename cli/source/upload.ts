import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { InputError } from '../../core/errors.ts';
import { MAX_PACK_BYTES } from '../../core/protocol/run.ts';
import type { LabClient } from '../client/lab-client.ts';
import { type CheckoutGit, explainGitError } from './git.ts';
import { shallowHint } from './revisions.ts';
import type { ScratchRepository } from './scratch-repository.ts';
import type { ResolvedSource } from './source.ts';

/** Gives the lab what it lacks of the two trees. History stays here. */
export async function uploadSource(
  lab: LabClient,
  source: ResolvedSource,
  signal: AbortSignal,
): Promise<void> {
  const { trees: known } = await lab.callWithRetries('GET /api/repositories/:name/trees', {
    name: source.repository,
    signal,
  });
  const pack = await packSource(source, known);
  if (pack !== null) await lab.uploadPack(source.repository, pack, signal);
}

/**
 * Gives the lab these commits with all of their history that it lacks. The lab keeps them from the
 * first night or bisection that names them.
 */
export async function uploadHistory(
  lab: LabClient,
  { repository, scratch }: Pick<ResolvedSource, 'repository' | 'scratch'>,
  commits: string[],
  signal: AbortSignal,
): Promise<void> {
  const { commits: known } = await lab.callWithRetries('GET /api/repositories/:name/commits', {
    name: repository,
    signal,
  });
  const pack = await packObjects(scratch, commits, known);
  if (pack === null) return;
  await lab.uploadPack(repository, pack, signal).catch(async (error: unknown) => {
    const hint = error instanceof InputError && (await shallowHint(scratch));
    throw hint ? new InputError(`The lab needs the commits' whole history.${hint}`) : error;
  });
}

/** Writes a pack of both sides less the `known` trees. Null when those are all that is needed. */
export function packSource(source: ResolvedSource, known: string[]): Promise<string | null> {
  return packObjects(source.scratch, [source.base.tree, source.head.tree], known);
}

async function packObjects(
  { git, folder }: ScratchRepository,
  objects: string[],
  known: string[],
): Promise<string | null> {
  const wanted = objects.filter((id) => !known.includes(id));
  if (wanted.length === 0) return null;

  const shared = await objectsPresent(git, known);
  const revisions = [...wanted, ...shared.map((id) => `^${id}`)];
  const stem = join(folder, 'source');
  const name = await git
    .text(['pack-objects', '--quiet', '--revs', stem], asLines(revisions))
    .catch(explainGitError('Cannot pack the source'));
  const pack = `${stem}-${name}.pack`;
  if ((await stat(pack)).size <= MAX_PACK_BYTES) return pack;
  throw new InputError(`The source exceeds the ${MAX_PACK_BYTES / 2 ** 30} GiB that a lab takes.`);
}

/** The lab also holds other people's work, and git can leave out only what it can read. */
async function objectsPresent(git: CheckoutGit, ids: string[]): Promise<string[]> {
  const answers = await git
    .with({ GIT_NO_LAZY_FETCH: '1' })
    .text(['cat-file', '--batch-check=%(objectname)'], asLines(ids));
  return answers.split('\n').filter((line) => ids.includes(line));
}

function asLines(items: string[]): string {
  return items.map((item) => `${item}\n`).join('');
}
