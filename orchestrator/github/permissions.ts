import type { Octokit } from 'octokit';
import type { CommitProvenance, Contributor } from '../../core/github/trust.ts';
import { nullIfNotFound, statusOf } from '../github-client/backoff.ts';
import type { RepositoryClient } from '../github-client/client.ts';
import { type EventContext, eventsOfPush } from './incoming-events.ts';

export type PullRequest = Awaited<ReturnType<Octokit['rest']['pulls']['get']>>['data'];

export interface UserPermission {
  level: 'none' | 'read' | 'triage' | 'write';
  userId: number | bigint | undefined;
}

/** Asked anew each time. A payload's `author_association` is no permission. */
export async function permissionOf(
  { rest, where }: RepositoryClient,
  username: string,
): Promise<UserPermission> {
  const reply = await rest.repos
    .getCollaboratorPermissionLevel({ ...where, username })
    .catch(nullIfNotFound);
  const grants = [reply?.data.permission, reply?.data.role_name];
  const userId = reply?.data.user?.id;
  if (['admin', 'maintain', 'write'].some((grant) => grants.includes(grant))) {
    return { level: 'write', userId };
  }
  if (grants.includes('triage')) return { level: 'triage', userId };
  return { level: grants.includes('read') ? 'read' : 'none', userId };
}

export async function canWrite(client: RepositoryClient, username: string): Promise<boolean> {
  return (await permissionOf(client, username)).level === 'write';
}

export async function provenanceOf(
  lab: EventContext,
  pull: PullRequest,
): Promise<CommitProvenance> {
  const personOf = async (login: string): Promise<Contributor> => ({
    login,
    canWrite: await canWrite(lab.client, login),
  });
  const { sha, repo } = pull.head;
  const fromFork = repo?.full_name !== lab.client.name;
  const author = await personOf(pull.user.login);
  const login = (await pusherByEvents(lab, pull)) ?? (await pusherByActivity(lab.client, pull));
  const pusher = login === author.login ? author : login && (await personOf(login));
  const approvals = await lab.db.decision.count({
    where: {
      subject: { repositoryName: lab.client.name, pull: pull.number },
      sha,
      kind: 'approve',
    },
  });
  return { author, pusher: pusher || null, fromFork, approved: approvals > 0 };
}

async function pusherByEvents(lab: EventContext, pull: PullRequest): Promise<string | undefined> {
  for (const event of await eventsOfPush(lab, lab.client.name, pull.head.sha)) {
    if (event.kind === 'pull' && event.number === pull.number) return event.push?.by;
  }
  return undefined;
}

/** For a commit that polling found. The App can read the activity of any public fork. */
async function pusherByActivity(
  { rest }: RepositoryClient,
  { head }: PullRequest,
): Promise<string | undefined> {
  if (!head.repo) return undefined;
  const [owner = '', repo = ''] = head.repo.full_name.split('/');
  try {
    const { data } = await rest.repos.listActivities({
      owner,
      repo,
      ref: `refs/heads/${head.ref}`,
    });
    return data.find(({ after }) => after === head.sha)?.actor?.login;
  } catch (error) {
    if ([403, 404, 422].includes(statusOf(error) ?? 0)) return undefined;
    throw error;
  }
}
