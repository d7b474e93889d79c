import { InputError } from '../../core/errors.ts';
import { isTrusted } from '../../core/github/trust.ts';
import type { Trust } from '../../core/protocol/trust.ts';
import { nullIfNotFound } from '../github-client/backoff.ts';
import type { RepositoryClient } from '../github-client/client.ts';
import type { CommitHistory } from '../mirrors/commit-history.ts';
import type { NamedCommit } from '../repositories/commits.ts';
import type { Subject } from '../store/generated/client.ts';
import type { EventContext } from './incoming-events.ts';
import { type PullRequest, provenanceOf } from './permissions.ts';
import { fetchSide, type RunSources } from './run-sources.ts';

const QUEUE_BRANCH = /^gh-readonly-queue\/(.+)\/pr-(\d{1,9})-([0-9a-f]{40})$/;

/** What the name of a merge group's branch tells. */
export interface MergeGroup {
  /** The branch that it is to be merged into. */
  target: string;
  /** The pull request that it adds. */
  pull: number;
  /** The commit that it adds it to: the group ahead in the queue, or else the target's tip. */
  ahead: string;
}

export function mergeGroupOn(branch: string): MergeGroup | null {
  const [, target, pull, ahead] = QUEUE_BRANCH.exec(branch) ?? [];
  return target && ahead ? { target, pull: Number(pull), ahead } : null;
}

/** A green group merges those ahead of it too, so its base is the target and not the group ahead. */
export async function sourcesOfGroup(
  lab: EventContext,
  { target, ahead }: MergeGroup,
  commit: NamedCommit,
): Promise<RunSources> {
  const { history } = await lab.mirrors.open(lab.client.name);
  const tip = (await history.branches(await lab.client.remote())).get(target);
  if (!tip) throw new InputError(`The base branch ${target} is gone.`);
  await fetchSide(lab, { sha: tip, label: target });
  const head = await fetchSide(lab, commit);
  // That is the tip itself, unless the target has moved since the group was made.
  const fork = await history.mergeBase(tip, commit.sha);
  if (!fork) throw new InputError(`The merge group shares no history with ${target}.`);
  const base = await fetchSide(lab, { sha: fork === commit.sha ? ahead : fork, label: target });
  return { base, head, configSide: base, notes: [], checkout: [] };
}

/**
 * Gives a group what was decided of its pull requests: what a maintainer accepted of any, and the
 * least of their trust. It is untrusted if it holds anything else.
 */
export async function admitGroup(
  lab: EventContext,
  { subject, sha, group }: { subject: Subject; sha: string; group: MergeGroup },
  sources: RunSources,
): Promise<Trust> {
  const { pulls, holdsMore } = await contentsOf(lab, group, sources);
  let trusted = !holdsMore;
  for (const pull of pulls) {
    trusted &&= isTrusted(await provenanceOf(lab, pull));
    const own = { repositoryName: lab.client.name, pull: pull.number };
    const accepted = await lab.db.decision.findMany({
      where: { subject: own, sha: pull.head.sha, kind: 'accept' },
    });
    const data = accepted.map((decision) => ({ ...decision, subjectId: subject.id, sha }));
    await lab.db.decision.createMany({ data, skipDuplicates: true });
  }
  return trusted ? 'trusted' : 'untrusted';
}

/** Walks the queue from a group back to its base, for as long as each step is one pull request. */
async function contentsOf(
  lab: EventContext,
  last: MergeGroup,
  { base, head }: RunSources,
): Promise<{ pulls: PullRequest[]; holdsMore: boolean }> {
  const { history } = await lab.mirrors.open(lab.client.name);
  const queue = new Map<string, MergeGroup>();
  for (const [branch, sha] of await history.branches(await lab.client.remote())) {
    const group = mergeGroupOn(branch);
    if (group) queue.set(sha, group);
  }
  const pulls: PullRequest[] = [];
  let group: MergeGroup | undefined = last;
  let { tree } = head;
  while (group) {
    const ahead: string = group.ahead;
    const pull = await pullAddedBy(history, lab.client, group, tree);
    if (!pull) break;
    pulls.push(pull);
    if (ahead === base.commit) return { pulls, holdsMore: false };
    tree = await history.treeOf(ahead);
    group = queue.get(ahead);
    queue.delete(ahead);
  }
  return { pulls, holdsMore: true };
}

/** The files are compared, since the pull request's head may have moved since it was queued. */
async function pullAddedBy(
  history: CommitHistory,
  { rest, where, remote }: RepositoryClient,
  { pull: number, ahead }: MergeGroup,
  tree: string,
): Promise<PullRequest | null> {
  const pull = (await rest.pulls.get({ ...where, pull_number: number }).catch(nullIfNotFound))
    ?.data;
  if (!pull || !(await history.find(ahead))) return null;
  await history.fetch(await remote(), pull.head.sha, { strict: true });
  if (!(await history.mergeBase(ahead, pull.head.sha))) return null;
  return (await history.merge(ahead, pull.head.sha)) === tree ? pull : null;
}
