import { InputError } from '../../core/errors.ts';
import type { Side } from '../../core/protocol/job.ts';
import type { Lab } from '../lab.ts';
import type { CommitHistory } from '../mirrors/commit-history.ts';
import { upstreamOf } from './upstream.ts';

export interface NamedCommit {
  sha: string;
  label: string;
}

export async function sideOf(history: CommitHistory, { sha, label }: NamedCommit): Promise<Side> {
  return { tree: await history.treeOf(sha), commit: sha, label: label.slice(0, 200), env: {} };
}

/**
 * Makes sure that the mirror holds a commit with its history, and keeps it there: one that was
 * uploaded, or else one from upstream. It takes a full id or its first digits, and gives the full id.
 */
export async function obtainCommit(lab: Lab, repository: string, digits: string): Promise<string> {
  const { history } = await lab.mirrors.open(repository);
  const held = await history.find(digits);
  if (held) {
    await history.pin(held);
    return held;
  }
  const upstream = digits.length === 40 ? await upstreamOf(lab, repository) : null;
  if (!upstream) throw new InputError(`The lab has no commit ${digits} of ${repository}.`);
  await history.fetch(await upstream.reach(), digits, { strict: false });
  return digits;
}

/** Fetches the tip of the branch that nights follow. Null when the repository has no upstream. */
export async function fetchTip(lab: Lab, repository: string): Promise<NamedCommit | null> {
  const upstream = await upstreamOf(lab, repository);
  if (!upstream) return null;
  const { branch } = upstream;
  const remote = await upstream.reach();
  const { history } = await lab.mirrors.open(repository);
  const sha = (await history.branches(remote)).get(branch);
  if (!sha) throw new InputError(`${remote.url} has no branch ${branch}.`);
  await history.fetch(remote, sha, { strict: false });
  return { sha, label: branch };
}
