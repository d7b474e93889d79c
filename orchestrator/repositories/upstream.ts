import { unescape as unescapeUrl } from 'node:querystring';
import { InputError, LabError } from '../../core/errors.ts';
import type { Remote as Registered, RemoteRequest } from '../../core/protocol/repository.ts';
import type { Lab } from '../lab.ts';
import type { GitRemote } from '../mirrors/commit-history.ts';

/** Where a repository's commits are fetched from, and the branch that its nights follow. */
export interface Upstream {
  branch: string;
  /** This may ask GitHub for a token. */
  reach: () => Promise<GitRemote>;
}

/** The remote that an admin registered, or else GitHub. Null when commits can only be uploaded. */
export async function upstreamOf(lab: Lab, name: string): Promise<Upstream | null> {
  const { db, github } = lab;
  const { remoteUrl, branch } = (await db.repository.findUnique({ where: { name } })) ?? {};
  if (remoteUrl && branch) return { branch, reach: async () => remoteAt(lab, remoteUrl) };
  const installed = await db.githubRepository.findFirst({ where: { name, ...github.served } });
  if (!installed || !(await github.credentials())) return null;
  const reach = async (): Promise<GitRemote> => (await github.repositoryClient(installed)).remote();
  return { branch: installed.defaultBranch, reach };
}

/** The names of all repositories that have an upstream. */
export async function followedRepositories({ db, github }: Lab): Promise<string[]> {
  const select = { name: true };
  const registered = await db.repository.findMany({ where: { remoteUrl: { not: null } }, select });
  const served = (await github.credentials()) ? await github.servedNames() : [];
  return [...new Set([...registered.map(({ name }) => name), ...served])];
}

/** Stores a remote, once git has found the branch there. */
export async function registerRemote(
  lab: Lab,
  name: string,
  request: RemoteRequest,
): Promise<Registered> {
  const remote = remoteAt(lab, request.url);
  const { history } = await lab.mirrors.open(name);
  const branches = await history.branches(remote).catch((error: unknown) => {
    throw error instanceof LabError ? new InputError(error.message) : error;
  });
  const branch = request.branch ?? (await history.defaultBranch(remote));
  if (!branch) throw new InputError(`${remote.url} has no default branch. Name one.`);
  if (!branches.has(branch)) throw new InputError(`${remote.url} has no branch ${branch}.`);
  const data = { remoteUrl: request.url, branch };
  await lab.db.repository.upsert({ where: { name }, create: { name, ...data }, update: data });
  return { url: remote.url, branch };
}

export async function forgetRemote({ db }: Lab, name: string): Promise<void> {
  await db.repository.updateMany({ where: { name }, data: { remoteUrl: null, branch: null } });
}

/** A password moves from the URL to a header, so that no message or process list shows it. */
function remoteAt({ stopping: signal }: Lab, address: string): GitRemote {
  if (!/^https?:/.test(address)) return { url: address, signal };
  if (!URL.canParse(address)) throw new InputError('The remote is not a valid URL.');
  const url = new URL(address);
  if (!url.username && !url.password) return { url: address, signal };
  const credentials = Buffer.from(unescapeUrl(`${url.username}:${url.password}`));
  url.username = '';
  url.password = '';
  return { url: url.href, authorization: `Basic ${credentials.toString('base64')}`, signal };
}
