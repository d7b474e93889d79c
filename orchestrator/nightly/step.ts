import type { Lab } from '../lab.ts';
import { followedRepositories } from '../repositories/upstream.ts';
import { later } from '../store/database.ts';
import { readyToStart, recordDueNights, startDueNight } from './scheduled-nights.ts';
import { isStale, refreshSchedule } from './schedules.ts';

/** After this long, the job scheduler's message is taken for lost. */
const GRACE_SECONDS = 30;

/** The nights step: brings a repository's nights and schedule up to the present. */
export async function keepNights(lab: Lab, repositoryName: string): Promise<void> {
  if (lab.settings.unlisted) return;
  // The database would keep it to one night anyway. This saves each process fetching the branch.
  await lab.locks.unlessHeld(`nights ${repositoryName}`, async () => {
    await recordDueNights(lab, repositoryName);
    const schedule = await lab.db.schedule.findUnique({ where: { repositoryName } });
    if (!schedule || isStale(schedule, new Date(lab.now()))) {
      await refreshSchedule(lab, repositoryName);
    }
    await startDueNight(lab, repositoryName);
  });
}

export async function reconcileNights(lab: Lab): Promise<void> {
  const { db, send } = lab;
  const now = new Date(lab.now());
  const wanting = new Set(await followedRepositories(lab));
  for (const schedule of await db.schedule.findMany()) {
    const isOverdue = schedule.nextAt && later(schedule.nextAt, GRACE_SECONDS) <= now;
    if (isOverdue || isStale(schedule, now)) wanting.add(schedule.repositoryName);
    else wanting.delete(schedule.repositoryName);
  }
  const waiting = await db.night.findMany({ where: readyToStart(now) });
  for (const { repositoryName } of waiting) wanting.add(repositoryName);
  for (const name of wanting) send('nights', name);
}
