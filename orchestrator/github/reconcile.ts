import type { Lab } from '../lab.ts';
import { unpublished } from './publishing/due-posts.ts';
import { dueIssues } from './publishing/regression-issues.ts';

/** Sends the hints for all that is due in the lab's dealings with GitHub. */
export async function reconcileGithub(lab: Lab): Promise<void> {
  const { db, github, send } = lab;
  if (!(await github.credentials())) return;
  const now = new Date(github.now());
  if (now.getTime() >= github.nextPollAt) {
    github.nextPollAt = now.getTime() + github.settings.pollSeconds * 1000;
    send('polling');
  }
  const awake = {
    ...github.served,
    installation: { OR: [{ pausedUntil: null }, { pausedUntil: { lte: now } }] },
  };
  const withEvents = await db.githubRepository.findMany({
    where: { ...awake, events: { some: { dueAt: { lte: now } } } },
  });
  for (const { name } of withEvents) send('events', name);
  const withNews = await db.githubRepository.findMany({
    where: { ...awake, subjects: { some: unpublished(db) } },
    distinct: 'installationId',
  });
  const wanting = [...withNews, ...(await dueIssues(lab))].map((each) => each.installationId);
  for (const id of new Set(wanting)) send('publishing', String(id));
}
