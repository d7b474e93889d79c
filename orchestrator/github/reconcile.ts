import type { Lab } from '../lab.ts';
import { unpublished } from './publishing/due-posts.ts';
import { dueIssues } from './publishing/regression-issues.ts';

/** Queues the polling, event and publishing steps that are due. */
export async function reconcileGithub(lab: Lab): Promise<void> {
  const { db, github, send } = lab;
  if (!(await github.credentials())) return;
  const now = new Date(github.now());
  if (now.getTime() >= github.nextPollAt) {
    github.nextPollAt = now.getTime() + github.settings.pollSeconds * 1000;
    send('polling');
  }
  const unpaused = {
    ...github.served,
    installation: { OR: [{ pausedUntil: null }, { pausedUntil: { lte: now } }] },
  };
  const withEvents = await db.githubRepository.findMany({
    where: { ...unpaused, events: { some: { dueAt: { lte: now } } } },
  });
  for (const { name } of withEvents) send('events', name);
  const withUnpublished = await db.githubRepository.findMany({
    where: { ...unpaused, subjects: { some: unpublished(db) } },
    distinct: 'installationId',
  });
  const toPublish = [...withUnpublished, ...(await dueIssues(lab))].map(
    (each) => each.installationId,
  );
  for (const id of new Set(toPublish)) send('publishing', String(id));
}
