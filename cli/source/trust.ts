import { readFile, stat } from 'node:fs/promises';
import { InputError } from '../../core/errors.ts';
import type { CheckoutGit } from './git.ts';
import type { LocalRepository } from './repository.ts';
import { isUrl } from './repository-names.ts';
import { defaultBranch } from './revisions.ts';

/** Where GitHub and GitLab keep pull requests, and where people and CI jobs fetch them to. */
const PULL_REF = /^refs\/(remotes\/([^/]+\/)?)?(pr|pull|merge-requests)\/\d+/;
const FETCHED_PULL = '(pull|merge-requests)/[0-9]+/';
const OWN_REF = /^refs\/(tags|remotes\/(origin|upstream))\//;

const linesOf = (text: string | null): string[] => text?.split('\n').filter(Boolean) ?? [];

/** Whether a commit holds any commit of a pull request that the project has not merged. */
export async function holdsPullRequest(
  repository: LocalRepository,
  commit: string,
): Promise<boolean> {
  const { git } = repository;
  const listing = await git.text(['for-each-ref', '--format=%(refname)']);
  const refs = linesOf(listing);
  const pulls = [
    ...refs.filter((ref) => PULL_REF.test(ref)),
    ...(await branchesOfPulls(git)),
    ...(await fetchedPulls(git)),
  ];
  if (pulls.length === 0) return false;
  const merged = refs.filter((ref) => OWN_REF.test(ref) && !PULL_REF.test(ref));
  // With no remote's branches to go by, the repository is the project's own.
  const isOrigin = !merged.some((ref) => ref.startsWith('refs/remotes/'));
  const main = isOrigin ? await defaultBranch(repository).catch(() => null) : null;
  const excluded = [...merged, ...(main ? [main.commit] : [])].map((ref) => `^${ref}`);
  const unmerged = async (tips: string[]): Promise<string[]> => {
    const input = `${[...tips, ...excluded].join('\n')}\n`;
    return linesOf(await git.text(['rev-list', '--ignore-missing', '--stdin'], input));
  };
  const proposed = new Set(await unmerged(pulls));
  return (await unmerged([commit])).some((sha) => proposed.has(sha));
}

/** `gh pr checkout` makes a branch that follows the pull request's ref, or the fork's URL. */
async function branchesOfPulls(git: CheckoutGit): Promise<string[]> {
  const keys = '^branch\\..*\\.(merge|remote|pushremote)$';
  return linesOf(await git.find(['config', '--get-regexp', keys])).flatMap((line) => {
    const [, branch, value = ''] = /^branch\.(\S+)\.\w+ (.*)$/.exec(line) ?? [];
    return PULL_REF.test(value) || isUrl(value) ? `refs/heads/${branch}` : [];
  });
}

/** `git fetch origin pull/N/head` leaves its trace in FETCH_HEAD, and in a branch's reflog. */
async function fetchedPulls(git: CheckoutGit): Promise<string[]> {
  const file = await git.text(['rev-parse', '--path-format=absolute', '--git-path', 'FETCH_HEAD']);
  const latest = linesOf(await readFile(file, 'utf8').catch(() => null))
    .filter((line) => new RegExp(`'refs/${FETCHED_PULL}`).test(line))
    .map((line) => line.slice(0, 40));
  const search = ['--extended-regexp', `--grep-reflog=^(fetch|pull) .*${FETCHED_PULL}`];
  const logged = await git.find([
    'log',
    '--walk-reflogs',
    '--all',
    '--format=%H',
    '--no-show-signature',
    ...search,
  ]);
  return [...latest, ...linesOf(logged)];
}

/** One that is piped in, as from `curl`, or that names another author. A plain diff tells nothing. */
export async function isForeignPatch(git: CheckoutGit, file: string): Promise<boolean> {
  if (!(await stat(file)).isFile()) return true;
  const own = (await git.find(['config', 'user.email']))?.toLowerCase();
  const authors = (await readFile(file, 'latin1')).matchAll(/^From: [^<]{0,1000}<([^>\n]*)>/gm);
  return [...authors].some(([, address]) => address?.toLowerCase() !== own);
}

/** For the work that a lab only does as trusted code. */
export function refuseUntrusted(work: string): InputError {
  return new InputError(
    `These commits hold a pull request that is not merged, and ${work} has no sandbox. If you have read the code and trust it, pass --trusted.`,
  );
}
