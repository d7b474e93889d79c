import { InputError } from '../../core/errors.ts';
import { isTrusted } from '../../core/github/trust.ts';
import type { Trust } from '../../core/protocol/trust.ts';
import type { Lab } from '../lab.ts';
import type { NamedCommit } from '../repositories/commits.ts';
import type { Access } from './github.ts';
import { orNull } from './pauses.ts';
import { fetchSide, type Sources } from './sources.ts';
import { provenanceOf } from './trust.ts';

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
  lab: Lab,
  access: Access,
  { target, ahead }: MergeGroup,
  commit: NamedCommit,
): Promise<Sources> {
  const { history } = await lab.mirrors.open(access.name);
  const tip = (await history.branches(await access.remote())).get(target);
  if (!tip) throw new InputError(`The base branch ${target} is gone.`);
  await fetchSide(lab, access, { sha: tip, label: target });
  const head = await fetchSide(lab, access, commit);
  // That is the tip itself, unless the target has moved since the group was made.
  const fork = await history.mergeBase(tip, commit.sha);
  if (!fork) throw new InputError(`The merge group shares no history with ${target}.`);
  const base = await fetchSide(lab, access, {
    sha: fork === commit.sha ? ahead : fork,
    label: target,
  });
  return { base, head, ruling: base, notes: [], checkout: [] };
}

/** Trusted only if every step from base to the group is shown to be a trusted pull request. */
export async function trustOfGroup(
  lab: Lab,
  access: Access,
  last: MergeGroup,
  { base, head }: Sources,
): Promise<Trust> {
  const { history } = await lab.mirrors.open(access.name);
  const queue = new Map<string, MergeGroup>();
  for (const [branch, sha] of await history.branches(await access.remote())) {
    const group = mergeGroupOn(branch);
    if (group) queue.set(sha, group);
  }
  let group: MergeGroup | undefined = last;
  let { tree } = head;
  while (group && (await addsTrustedPull(lab, access, group, tree))) {
    const ahead: string = group.ahead;
    if (ahead === base.commit) return 'trusted';
    tree = await history.treeOf(ahead);
    group = queue.get(ahead);
    queue.delete(ahead);
  }
  return 'untrusted';
}

/** The files are compared, since the pull request's head may have moved since it was queued. */
async function addsTrustedPull(
  lab: Lab,
  access: Access,
  { pull: number, ahead }: MergeGroup,
  tree: string,
): Promise<boolean> {
  const { rest, where, name, remote } = access;
  const pull = (await rest.pulls.get({ ...where, pull_number: number }).catch(orNull))?.data;
  if (!pull || !isTrusted(await provenanceOf(lab, access, pull))) return false;
  const { history } = await lab.mirrors.open(name);
  if (!(await history.find(ahead))) return false;
  await history.fetch(await remote(), pull.head.sha, { strict: true });
  if (!(await history.mergeBase(ahead, pull.head.sha))) return false;
  return (await history.merge(ahead, pull.head.sha)) === tree;
}
