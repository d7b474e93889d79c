import { CONFIG_FILE, type Config, DEFAULT_CONFIG } from '../../core/config/config.ts';
import { InputError } from '../../core/errors.ts';
import { isQueueBranch } from '../../core/github/trust.ts';
import type { Side } from '../../core/protocol/job.ts';
import { shortId } from '../../core/text-format.ts';
import type { Lab } from '../lab.ts';
import { type NamedCommit, sideOf } from '../repositories/commits.ts';
import { configFor } from '../repositories/config.ts';
import type { EventContext } from './incoming-events.ts';

/** The two sides of a run, and what to say of how they came about. */
export interface RunSources {
  base: Side;
  head: Side;
  /** The side whose config the run uses. */
  configSide: Side;
  notes: string[];
  checkout: string[];
}

/** A mistake that the change itself brings. Any other InputError was there before it. */
export class MistakeInHead extends InputError {}

/** A commit that is on one of the repository's own branches. */
export async function fetchSide(lab: EventContext, commit: NamedCommit): Promise<Side> {
  const { history } = await lab.mirrors.open(lab.client.name);
  await history.fetch(await lab.client.remote(), commit.sha, { strict: false });
  return sideOf(history, commit);
}

/** A pull request's merge with its base branch's tip, against that tip. */
export async function sourcesOfPull(
  lab: EventContext,
  pull: { number: number; sha: string; baseBranch: string },
): Promise<RunSources> {
  const { number, sha, baseBranch } = pull;
  if (isQueueBranch(baseBranch)) throw new InputError('A merge group cannot be a base branch.');
  const { history } = await lab.mirrors.open(lab.client.name);
  // What the API calls a pull request's base commit may be long out of date.
  const tip = (await history.branches(await lab.client.remote())).get(baseBranch);
  if (!tip) throw new InputError(`The base branch ${baseBranch} is gone.`);
  const base = await fetchSide(lab, { sha: tip, label: baseBranch });
  await history.fetch(await lab.client.remote(), sha, { strict: true });
  const head = await sideOf(history, { sha, label: `#${number}` });

  const fork = await history.mergeBase(tip, sha);
  if (!fork) throw new MistakeInHead(`The pull request shares no history with ${baseBranch}.`);
  if (fork === tip) return { base, head, configSide: base, notes: [], checkout: [] };
  const tree = await history.merge(tip, sha);
  if (!tree) {
    const note = `The pull request conflicts with \`${base.label}\`, so its head was judged as it is, against the commit where it branched off.`;
    const branchedAt = await sideOf(history, { sha: fork, label: 'merge base' });
    return { base: branchedAt, head, configSide: base, notes: [note], checkout: [] };
  }
  return {
    base,
    head: { tree, commit: null, label: `#${number} at ${shortId(sha)}, merged`, env: {} },
    configSide: base,
    notes: [],
    checkout: [`git fetch origin ${tip} ${sha}`, `git checkout ${tip}`, `git merge ${sha}`],
  };
}

/** Head's config is never obeyed, but a broken one would stop every later run. */
export async function reviewChanges(
  lab: Lab,
  repository: string,
  { base, head, configSide }: RunSources,
): Promise<{ changed: string[]; config: Config }> {
  const mirror = await lab.mirrors.open(repository);
  const changed = await mirror.changedFiles(base.tree, head.tree);
  const changesConfig = changed.includes(CONFIG_FILE);
  if (changesConfig) {
    await configFor(lab, repository, head, 'trusted').catch((error: unknown) => {
      throw error instanceof InputError ? new MistakeInHead(error.message) : error;
    });
  }
  const config = await configFor(lab, repository, configSide, 'trusted').catch((error: unknown) => {
    // A required check must not block the one change that mends it.
    if (error instanceof InputError && changesConfig && changed.length === 1) return DEFAULT_CONFIG;
    throw error;
  });
  return { changed, config };
}
