import { readFile, stat } from 'node:fs/promises';
import { InputError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import type { CheckoutGit } from './git.ts';
import { readPatch } from './patch.ts';
import type { LocalRepository } from './repository.ts';
import { isUrl, repositoryName } from './repository-names.ts';
import { defaultBranch } from './revisions.ts';

/** Where GitHub and GitLab keep pull requests, and where people and CI jobs fetch them to. */
const PULL_REF = /^refs\/(remotes\/([^/]+\/)?)?(pr|pull|merge-requests)\/\d+/;
const FETCHED_PULL = /(pull|merge-requests)\/\d+\//;
const PROJECT_URL =
  /^((https|ssh):\/\/([^/]*@)?github\.com\/|git@github\.com:)ggml-org\/\w[\w.-]*\/?$/i;
const LOCAL_URL = /^(file:|\w+:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?\/)/;

const linesOf = (text: string | null): string[] => text?.split('\n').filter(Boolean) ?? [];

/** Anyone can make a fork, so a URL is a stranger's unless it is ggml's own or on this machine. */
export function isForeignUrl(location: string): boolean {
  return isUrl(location) && !LOCAL_URL.test(location) && !PROJECT_URL.test(location);
}

/** Whether a commit holds any commit of a pull request or a fork that the project has not merged. */
export async function holdsForeignCommit(
  repository: LocalRepository,
  commit: string,
): Promise<boolean> {
  const { git } = repository;
  const refs = linesOf(await git.text(['for-each-ref', '--format=%(refname)']));
  const remotes = await remotesOf(git);
  const reflog = await reflogOf(git);
  // A tag vouches for nothing, since a fork's tags are fetched along with its branches.
  const isMerged = (ref: string): boolean =>
    !PULL_REF.test(ref) && remotes.own.some((name) => ref.startsWith(`refs/remotes/${name}/`));
  const isOfFork = (ref: string): boolean =>
    ref.startsWith('refs/remotes/') && !isMerged(ref) && !wasOnlyPushed(reflog.get(ref));
  const pulls = [
    ...refs.filter((ref) => PULL_REF.test(ref) || isOfFork(ref)),
    ...(await branchesOfPulls(git)),
    ...(await inFetchHead(git, remotes.repositories)),
    ...[...reflog.values()]
      .flat()
      .flatMap(({ sha, action }) => (isForeignFetch(action) ? sha : [])),
  ];
  if (pulls.length === 0) return false;
  const merged = refs.filter(isMerged);
  // With no remote's branches to go by, the repository is the project's own.
  const main = merged.length === 0 ? await defaultBranch(repository).catch(() => null) : null;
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

/** The remotes that stand for the project, and the repositories that any remote names. */
async function remotesOf(git: CheckoutGit): Promise<Record<'own' | 'repositories', string[]>> {
  const own = ['origin', 'upstream'];
  const repositories: string[] = [];
  const keys = '^(remote\\..*\\.url|branch\\.(main|master)\\.remote)$';
  for (const line of linesOf(await git.find(['config', '--get-regexp', keys]))) {
    const [, section, name = '', value = ''] = /^(\w+)\.(\S+)\.\w+ (.*)$/.exec(line) ?? [];
    if (section === 'branch') own.push(value);
    else repositories.push(repositoryName(value));
    if (section === 'remote' && PROJECT_URL.test(value)) own.push(name);
  }
  return { own, repositories };
}

interface ReflogEntry {
  ref: string;
  sha: string;
  action: string;
}

async function reflogOf(git: CheckoutGit): Promise<Map<string, ReflogEntry[]>> {
  const walk = ['log', '--walk-reflogs', '--all', '--format=%H %gD %gs', '--no-show-signature'];
  const entries = linesOf(await git.find(walk)).map((line) => {
    const [, sha = '', ref = '', action = ''] = /^(\w+) (\S+?)@\{.*?\} (.*)$/.exec(line) ?? [];
    return { ref, sha, action };
  });
  return groupBy(entries, ({ ref }) => ref);
}

/** A branch of the user's own fork, which has brought nothing to this checkout. */
function wasOnlyPushed(entries: ReflogEntry[] | undefined): boolean {
  return entries?.every(({ action }) => action === 'update by push') ?? false;
}

/** A reflog has the command's arguments, as in `fetch origin pull/7/head:theirs`. */
function isForeignFetch(action: string): boolean {
  if (!/^(fetch|pull) /.test(action)) return false;
  const urls = action.match(/\S+:\/\/\S+|\S+@\S+:\S+/g) ?? [];
  return FETCHED_PULL.test(action) || urls.some(isForeignUrl);
}

/** What the latest fetch brought of a pull request, or from a URL that is no remote's. */
async function inFetchHead(git: CheckoutGit, remotes: string[]): Promise<string[]> {
  const file = await git.text(['rev-parse', '--path-format=absolute', '--git-path', 'FETCH_HEAD']);
  return linesOf(await readFile(file, 'utf8').catch(() => null))
    .filter((line) => {
      const from = line.split(/\t|' of /).at(-1) ?? '';
      return FETCHED_PULL.test(line) || (isUrl(from) && !remotes.includes(repositoryName(from)));
    })
    .map((line) => line.slice(0, 40));
}

/** One that is piped in, as from `curl`, or that names another author. A plain diff tells nothing. */
export async function isForeignPatch(git: CheckoutGit, file: string): Promise<boolean> {
  if (!(await stat(file)).isFile()) return true;
  const own = (await git.find(['config', 'user.email']))?.toLowerCase();
  const patch = (await readPatch(file)).toString('latin1');
  const authors = patch.matchAll(/^From: [^<]{0,1000}<([^>\n]*)>/gm);
  return [...authors].some(([, address]) => address?.toLowerCase() !== own);
}

/** For the work that a lab only does as trusted code. */
export function refuseUntrusted(work: string): InputError {
  return new InputError(
    `These commits come from a fork or a pull request that is not merged, and ${work} has no sandbox. If you have read the code and trust it, pass --trusted.`,
  );
}
