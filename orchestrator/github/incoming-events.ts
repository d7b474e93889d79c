import { messageOf } from '../../core/errors.ts';
import { eventSchema, type GithubEvent } from '../../core/github/events.ts';
import type { RepositoryClient } from '../github-client/client.ts';
import type { Lab } from '../lab.ts';
import { storable } from '../store/storable-json.ts';
import { type InstalledRepository, syncRepositories } from './installations.ts';

/** The lab, and its client for the repository whose event is being handled. */
export interface EventContext extends Lab {
  client: RepositoryClient;
}

/** GitHub redelivers for 3 days, and an Enterprise Server for 7. */
const KEEP_MS = 8 * 24 * 3600_000;

/** The lab's name for a delivery's repository, or null if it does not serve it. */
export async function servedNameOf(
  lab: Lab,
  repository: InstalledRepository,
): Promise<string | null> {
  const { db, github, log } = lab;
  // A delivery may be late, so it never renames by itself, and only ever narrows who may read.
  if (await contradicts(lab, repository)) {
    await syncRepositories(lab).catch((error: unknown) => {
      log.warn({ reason: messageOf(error) }, 'Could not poll GitHub');
    });
  }
  const where = { githubId: repository.id };
  if (repository.private !== false) {
    await db.githubRepository.updateMany({ where, data: { publicUntil: null } });
  }
  const row = await db.githubRepository.findFirst({ where: { ...where, ...github.served } });
  return row?.name ?? null;
}

/** Whether a delivery tells of a change in the lab's repositories that no poll has found yet. */
async function contradicts(
  { db, github }: Lab,
  { id, full_name: name, installationId, default_branch }: InstalledRepository,
): Promise<boolean> {
  const rows = await db.githubRepository.findMany();
  const own = rows.find(({ githubId }) => githubId === BigInt(id));
  if (own) {
    const isInPlace = own.installed && own.installationId === BigInt(installationId);
    return !isInPlace || own.name !== name || own.defaultBranch !== default_branch;
  }
  return rows.some((row) => row.name === name) || github.isNewlyListed(name, rows);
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
