import { CONFIG_FILE, type Config, DEFAULT_CONFIG } from '../../core/config/config.ts';
import { InputError } from '../../core/errors.ts';
import { isQueueBranch } from '../../core/github/trust.ts';
import type { Side } from '../../core/protocol/job.ts';
import { shortId } from '../../core/words.ts';
import type { Access } from '../github-client/client.ts';
import type { Lab } from '../lab.ts';
import { type NamedCommit, sideOf } from '../repositories/commits.ts';
import { configFor } from '../repositories/config.ts';

/** The two sides of a run, and what to say of how they came about. */
export interface Sources {
  base: Side;
  head: Side;
  /** The side whose config rules. */
  ruling: Side;
  notes: string[];
  checkout: string[];
}

/** A mistake that the change brings, where another InputError is one that it met. */
export class MistakeInHead extends InputError {}

/** A commit that is on one of the repository's own branches. */
export async function fetchSide(lab: Lab, access: Access, commit: NamedCommit): Promise<Side> {
  const { history } = await lab.mirrors.open(access.name);
  await history.fetch(await access.remote(), commit.sha, { strict: false });
  return sideOf(history, commit);
}

/** A pull request's merge with its base branch's tip, against that tip. */
export async function sourcesOfPull(
  lab: Lab,
  access: Access,
  pull: { number: number; sha: string; baseBranch: string },
): Promise<Sources> {
  const { number, sha, baseBranch } = pull;
  if (isQueueBranch(baseBranch)) throw new InputError('A merge group cannot be a base branch.');
  const { history } = await lab.mirrors.open(access.name);
  // What the API calls a pull request's base commit may be long out of date.
  const tip = (await history.branches(await access.remote())).get(baseBranch);
  if (!tip) throw new InputError(`The base branch ${baseBranch} is gone.`);
  const base = await fetchSide(lab, access, { sha: tip, label: baseBranch });
  await history.fetch(await access.remote(), sha, { strict: true });
  const head = await sideOf(history, { sha, label: `#${number}` });

  const fork = await history.mergeBase(tip, sha);
  if (!fork) throw new MistakeInHead(`The pull request shares no history with ${baseBranch}.`);
  if (fork === tip) return { base, head, ruling: base, notes: [], checkout: [] };
  const tree = await history.merge(tip, sha);
  if (!tree) {
    const note = `The pull request conflicts with \`${base.label}\`, so its head was judged as it is, against the commit where it branched off.`;
    const branchedAt = await sideOf(history, { sha: fork, label: 'merge base' });
    return { base: branchedAt, head, ruling: base, notes: [note], checkout: [] };
  }
  return {
    base,
    head: { tree, commit: null, label: `#${number} at ${shortId(sha)}, merged`, env: {} },
    ruling: base,
    notes: [],
    checkout: [`git fetch origin ${tip} ${sha}`, `git checkout ${tip}`, `git merge ${sha}`],
  };
}

/** Head's config is never obeyed, but a broken one would stop every later run. */
export async function reviewChanges(
  lab: Lab,
  repository: string,
  { base, head, ruling }: Sources,
): Promise<{ changed: string[]; config: Config }> {
  const mirror = await lab.mirrors.open(repository);
  const changed = await mirror.changedFiles(base.tree, head.tree);
  const changesConfig = changed.includes(CONFIG_FILE);
  if (changesConfig) {
    await configFor(lab, repository, head, 'trusted').catch((error: unknown) => {
      throw error instanceof InputError ? new MistakeInHead(error.message) : error;
    });
  }
  const config = await configFor(lab, repository, ruling, 'trusted').catch((error: unknown) => {
    // A required check must not block the one change that mends it.
    if (error instanceof InputError && changesConfig && changed.length === 1) return DEFAULT_CONFIG;
    throw error;
  });
  return { changed, config };
}
