import type { Lab } from '../lab.ts';
import { unpublished } from './wanted.ts';

/** Sends the hints for all that is due in the lab's dealings with GitHub. */
export async function reconcileGithub({ db, github, send }: Lab): Promise<void> {
  if (!(await github.credentials())) return;
  const now = new Date(github.now());
  if (now.getTime() >= github.nextPollAt) {
    github.nextPollAt = now.getTime() + github.settings.pollSeconds * 1000;
    send('polling');
  }
  const awake = { installation: { OR: [{ pausedUntil: null }, { pausedUntil: { lte: now } }] } };
  const withEvents = await db.githubRepository.findMany({
    where: { ...awake, events: { some: { dueAt: { lte: now } } } },
  });
  for (const { name } of withEvents) send('events', name);
  const withNews = await db.githubRepository.findMany({
    where: { ...awake, subjects: { some: unpublished(db) } },
    distinct: 'installationId',
  });
  for (const { installationId } of withNews) send('publishing', String(installationId));
}
