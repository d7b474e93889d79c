import { DAY_MS } from '../../core/retention.ts';
import type { Lab } from '../lab.ts';
import { databaseTime } from '../store/database.ts';
import type { Prisma } from '../store/generated/client.ts';
import { removeLogs } from '../store/logs.ts';
import { protectedRuns } from './protected-runs.ts';
import { dropOldBuilds } from './remove-bundles.ts';
import { removeRuns } from './remove-runs.ts';

const INTERVAL_MS = 3600_000;

/** What is to be kept is asked anew for each batch, and no lock is held for long. */
const BATCH = { logs: 2000, runs: 100 };

/** Asks for a pass now and every hour, until the function that it gives is called. */
export function scheduleRetention({ send }: Lab): () => Promise<void> {
  send('retention');
  const timer = setInterval(() => send('retention'), INTERVAL_MS);
  return async () => clearInterval(timer);
}

/** The retention step: removes one batch of what has expired, and asks for the next. */
export function applyRetention(lab: Lab): Promise<void> {
  const { db, settings } = lab;
  return lab.locks.unlessHeld('retention', async () => {
    const now = await databaseTime(db);
    const kept = await protectedRuns(db);
    const expired = (days: number): Prisma.RunWhereInput => ({
      finishedAt: { lt: new Date(now.getTime() - days * DAY_MS) },
      id: { notIn: kept },
    });
    const { logDays, runDays } = settings.retention;
    const logs = logDays === null ? 0 : await removeOldLogs(lab, expired(logDays));
    const runs = runDays === null ? 0 : await removeRuns(lab, expired(runDays), BATCH.runs);
    const builds = await dropOldBuilds(lab, now);
    await lab.mirrors.compact(now);
    if (logs + runs + builds > 0)
      lab.log.info({ logs, runs, builds }, 'Removed what had had its time');
    if (logs === BATCH.logs || runs === BATCH.runs) lab.send('retention');
  });
}

async function removeOldLogs({ db, files }: Lab, run: Prisma.RunWhereInput): Promise<number> {
  const attempts = await db.attempt.findMany({
    where: { logBytes: { gt: 0 }, task: { job: { run } } },
    select: { id: true },
    take: BATCH.logs,
  });
  await removeLogs(db, files, attempts);
  return attempts.length;
}
