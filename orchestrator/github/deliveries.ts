import { eventSchema, type GithubEvent } from '../../core/github/events.ts';
import type { Lab } from '../lab.ts';
import type { GithubRepository } from '../store/generated/client.ts';
import { storable } from '../store/storable.ts';

/** GitHub redelivers for 3 days, and an Enterprise Server for 7. */
const KEEP_MS = 8 * 24 * 3600_000;

/** Notes a repository that the App is installed on. Polling looks no further back than this. */
export async function rememberRepository(
  { db, github }: Lab,
  repository: { full_name: string; default_branch: string; private?: boolean },
  installationId: number,
): Promise<GithubRepository> {
  const name = repository.full_name;
  // A delivery may be late, so it only ever narrows who may read, until the next poll.
  const hidden = repository.private === false ? { private: false } : { publicUntil: null };
  const known = { installationId, defaultBranch: storable(repository.default_branch), ...hidden };
  await db.installation.createMany({ data: { id: installationId }, skipDuplicates: true });
  await db.githubRepository.createMany({
    data: { name, ...known, polledUntil: new Date(github.now()) },
    skipDuplicates: true,
  });
  return db.githubRepository.update({ where: { name }, data: known });
}

/** One row is both the record of a delivery and its work. An id that is known changes nothing. */
export async function recordEvent(
  { db, github, send }: Lab,
  repositoryName: string,
  deliveryId: string,
  event: GithubEvent,
): Promise<void> {
  // A command may come both by webhook and by polling.
  const id = event.kind === 'command' ? `comment/${event.commentId}` : deliveryId;
  const now = new Date(github.now());
  const { count } = await db.event.createMany({
    data: { id, repositoryName, content: storable(event), createdAt: now, dueAt: now },
    skipDuplicates: true,
  });
  if (count > 0) send('events', repositoryName);
}

/** The events that tell who brought this commit to a pull request. */
export async function eventsOfPush(
  { db }: Lab,
  repositoryName: string,
  sha: string,
): Promise<GithubEvent[]> {
  const rows = await db.event.findMany({
    where: { repositoryName, content: { path: ['push', 'sha'], equals: sha } },
    orderBy: { position: 'asc' },
  });
  return rows.map(({ content }) => eventSchema.parse(content));
}

export async function forgetOldEvents({ db, github }: Lab): Promise<void> {
  await db.event.deleteMany({ where: { createdAt: { lt: new Date(github.now() - KEEP_MS) } } });
}
