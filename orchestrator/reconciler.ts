import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../core/errors.ts';
import { dropAbandoned } from './builds/build-records.ts';
import { reconcileGithub } from './github/reconcile.ts';
import { requestHealth } from './health/review-fleet-health.ts';
import { repositoriesWithNightlyDiffs } from './history/nightly-diffs.ts';
import { requestEarlyVerdicts } from './judging/early-verdict.ts';
import type { Lab } from './lab.ts';
import { reconcileNights } from './nightly/scheduled-nights.ts';
import { requestDigests } from './notices/nightly-digest.ts';
import { requestBisecting } from './regressions/advance-bisection.ts';
import { requestPlanning } from './runs/plan.ts';
import { updateTasks } from './runs/task-state.ts';
import { type Database, databaseTime, later } from './store/database.ts';
import { wake } from './store/wakeups.ts';

const INTERVAL_MS = 1000;

/** Time for an agent to find the lab again, however short its lease is. */
const MIN_GRACE_SECONDS = 10;

/** A gap this long between two passes means that the database was away or the machine asleep. */
const OUTAGE_MS = 10_000;

/**
 * Refills the queues from the database, and sends the hints that the passing of time calls for.
 * It runs on a timer, since a schedule kept in the queues would be lost with their messages.
 */
export function startReconciler(lab: Lab): () => Promise<void> {
  const stopping = new AbortController();
  const running = reconcileUntil(lab, stopping.signal);
  return () => {
    stopping.abort();
    return running;
  };
}

async function reconcileUntil(lab: Lab, signal: AbortSignal): Promise<void> {
  let lastPass = Date.now();
  while (!signal.aborted) {
    try {
      if (Date.now() - lastPass > OUTAGE_MS) await extendDeadlinesAfterOutage(lab);
      await reconcile(lab);
      lastPass = Date.now();
    } catch (error) {
      lab.log.warn({ reason: messageOf(error) }, 'Could not reconcile the queues');
      lastPass = 0;
    }
    await delay(INTERVAL_MS, undefined, { signal }).catch(() => {});
  }
}

async function reconcile(lab: Lab): Promise<void> {
  const pending = await findPendingWork(lab.db);
  if (pending.runs) await requestPlanning(lab);
  if (pending.builds) await dropAbandoned(lab.db);
  if (pending.queued) lab.send('dispatch');
  if (pending.leased) await requestExpiries(lab);
  if (pending.judging) await requestJudging(lab);
  if (pending.leased) await requestEarlyVerdicts(lab);
  if (pending.health) await requestHealth(lab);
  if (pending.github || lab.github.settings.credentials) await reconcileGithub(lab);
  if (pending.schedules || pending.nights) await reconcileNights(lab);
  if (pending.news) await requestNews(lab);
  if (pending.bisections) await requestBisecting(lab);
  if (pending.nights) await requestDigests(lab);
}

async function requestNews({ db, send }: Lab): Promise<void> {
  for (const repository of await repositoriesWithNightlyDiffs(db)) send('news', repository);
}

async function requestExpiries({ db, send }: Lab): Promise<void> {
  const where = { ending: null, expiresAt: { lte: await databaseTime(db) } };
  for (const { id } of await db.attempt.findMany({ where, select: { id: true } })) {
    send('expiry', id);
  }
}

async function requestJudging({ db, send }: Lab): Promise<void> {
  const where = { state: 'judging' } as const;
  for (const { id } of await db.task.findMany({ where, select: { id: true } })) send('judging', id);
}

/** Agents could not be heard while the lab was away, so that time counts against no task. */
export async function extendDeadlinesAfterOutage({ db, settings }: Lab): Promise<void> {
  const grace = Math.max(settings.leaseSeconds, MIN_GRACE_SECONDS);
  const expiresAt = later(await databaseTime(db), grace);
  await db.attempt.updateMany({ where: { ending: null }, data: { expiresAt } });
  await updateTasks(db, { state: 'queued' }, { strandedSince: null });
  // A poll may have died with the process that held it. The others are woken, so their agents poll
  // again.
  await db.$transaction(async (tx) => {
    const forgotten = await tx.agent.updateManyAndReturn({
      where: { waitingUntil: { not: null } },
      data: { waitingUntil: null },
      select: { id: true },
    });
    for (const { id } of forgotten) await wake(tx, id);
  });
}

/** The parts of a lab that may have work to do. A needless true costs only a closer look. */
interface PendingWork {
  runs: boolean;
  queued: boolean;
  leased: boolean;
  judging: boolean;
  builds: boolean;
  health: boolean;
  github: boolean;
  schedules: boolean;
  nights: boolean;
  news: boolean;
  bisections: boolean;
}

/** One query, which is all that the reconciler asks of an idle lab. */
async function findPendingWork(db: Database): Promise<PendingWork> {
  const [pending] = await db.$queryRaw<[PendingWork]>`
    SELECT
      EXISTS (SELECT FROM "Run" WHERE state IN ('queued', 'running')) AS runs,
      EXISTS (SELECT FROM "Task" WHERE state = 'queued') AS queued,
      EXISTS (SELECT FROM "Attempt" WHERE ending IS NULL) AS leased,
      EXISTS (SELECT FROM "Task" WHERE state = 'judging') AS judging,
      EXISTS (SELECT FROM "Build" WHERE state = 'building') AS builds,
      EXISTS (SELECT FROM "Inquiry") OR EXISTS (SELECT FROM "Strike" WHERE NOT weighed) AS health,
      EXISTS (SELECT FROM "GithubApp") AS github,
      EXISTS (SELECT FROM "Schedule") OR EXISTS (SELECT FROM "GithubRepository")
        OR EXISTS (SELECT FROM "Repository" WHERE "remoteUrl" IS NOT NULL) AS schedules,
      EXISTS (SELECT FROM "Night") AS nights,
      EXISTS (SELECT FROM "PointNews") AS news,
      EXISTS (SELECT FROM "Bisection" WHERE state = 'running') AS bisections`;
  return pending;
}
