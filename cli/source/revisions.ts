import { InputError } from '../../core/errors.ts';
import type { RunLabels } from '../../core/protocol/run.ts';
import { type CheckoutGit, explainGitError } from './git.ts';
import { refAdvice } from './ref-advice.ts';
import type { LocalRepository } from './repository.ts';

export interface Revision {
  commit: string;
  label: string;
}

const DEFAULT_BRANCHES = [
  'refs/remotes/origin/HEAD',
  'refs/heads/main',
  'refs/heads/master',
  'refs/remotes/origin/main',
  'refs/remotes/origin/master',
];

export async function resolveRef(repository: LocalRepository, ref: string): Promise<Revision> {
  const { git, location } = repository;
  const commit = await findCommit(repository, ref);
  if (commit) return { commit, label: ref };
  if ((await git.find(['rev-list', '--max-count=1', '--all'])) === '') {
    throw new InputError(`${location} has no commits yet, so there is no base to judge against.`);
  }
  const hint = (await refAdvice(repository, ref)) || (await shallowHint(repository));
  throw new InputError(
    `Unknown ref "${ref}": ${location} has no such branch, tag or commit.${hint}`,
  );
}

export async function defaultBranch(repository: LocalRepository): Promise<Revision> {
  const { git, location, hasWorkingTree } = repository;
  // A bare repository's HEAD names its default branch; a checkout's only says where the user is.
  for (const ref of hasWorkingTree ? DEFAULT_BRANCHES : ['HEAD', ...DEFAULT_BRANCHES]) {
    const commit = await findCommit(repository, ref);
    if (commit) return { commit, label: await git.text(['rev-parse', '--abbrev-ref', ref]) };
  }
  throw new InputError(
    `${location} has no origin/HEAD, main or master. Name the base with --base.`,
  );
}

/** Where `head` left `branch`. */
export async function mergeBase(
  repository: LocalRepository,
  head: Revision,
  branch: Revision,
): Promise<Revision> {
  const commit = await repository.git.find(['merge-base', head.commit, branch.commit]);
  if (commit === branch.commit) return branch;
  if (commit) return { commit, label: `merge base with ${branch.label}` };
  const hint = await shallowHint(repository);
  throw new InputError(
    `${head.label} and ${branch.label} share no history. Name the base with --base.${hint}`,
  );
}

/** Fetches a pull request and the default branch as origin has them now, and writes no ref. */
export async function fetchPullRequest(
  { git, location }: LocalRepository,
  number: number,
): Promise<{ head: Revision; branch: Revision }> {
  if ((await git.find(['config', '--get', 'remote.origin.url'])) === null) {
    throw new InputError(`${location} has no remote "origin" to fetch a pull request from.`);
  }
  const failed = explainGitError(`Cannot fetch pull request ${number} of ${location}`);
  const ref = `refs/pull/${number}/head`;
  const listing = await git.text(['ls-remote', '--symref', 'origin', 'HEAD', ref]).catch(failed);
  const head = new RegExp(`^(\\w+)\t${ref}$`, 'm').exec(listing)?.[1];
  const branch = /^(\w+)\tHEAD$/m.exec(listing)?.[1];
  const name = /^ref: refs\/heads\/(.+)\tHEAD$/m.exec(listing)?.[1] ?? 'the default branch';
  if (!head) throw new InputError(`Unknown pull request ${number}: origin has no ${ref}.`);
  if (!branch) throw new InputError(`The origin of ${location} has no default branch.`);

  const quietly = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules'];
  await git.text(['fetch', ...quietly, 'origin', head, branch]).catch(failed);
  return {
    head: { commit: head, label: `pull request ${number}` },
    branch: { commit: branch, label: name },
  };
}

async function findCommit({ git }: LocalRepository, ref: string): Promise<string | null> {
  // Git would take the one for an option and the other for "not".
  if (/^[-^]/.test(ref)) return null;
  // Peeled in a second step, because a suffix would become part of a search such as `:/fix`.
  const object = await git.find(['rev-parse', '--verify', '--quiet', ref]);
  return object && git.find(['rev-parse', '--verify', '--quiet', `${object}^{commit}`]);
}

export async function shallowHint({ git }: Pick<LocalRepository, 'git'>): Promise<string> {
  const shallow = await git.text(['rev-parse', '--is-shallow-repository']);
  return shallow === 'true'
    ? ' This is a shallow clone: `git fetch --unshallow` gets the rest.'
    : '';
}

/** What the lab's list of runs shows of a head, and finds it by. `ref` is what named it. */
export async function aboutHead(
  git: CheckoutGit,
  head: { commit: string | null; ref: string | null; pull: number | null },
): Promise<RunLabels> {
  const { commit, ref, pull } = head;
  const fullName = ref && (await git.find(['rev-parse', '--symbolic-full-name', ref]));
  const branch = /^refs\/(?:heads|remotes\/[^/]+)\/(.+)$/.exec(fullName ?? '')?.[1] ?? null;
  if (!commit) {
    return { pull, branch, commit, author: await git.find(['config', 'user.name']), title: null };
  }
  const logged = await git.text(['log', '-1', '--no-show-signature', '--format=%an%n%s', commit]);
  const [author = null, title = null] = logged.split('\n');
  return { pull, branch, commit, author, title };
}
