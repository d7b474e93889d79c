import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../core/errors.ts';
import { dropAbandoned } from './builds/records.ts';
import { reconcileGithub } from './github/reconcile.ts';
import { requestHealth } from './health/step.ts';
import { repositoriesWithNightlyDiffs } from './history/nightly-diffs.ts';
import { requestEarlyVerdicts } from './judging/early-verdict.ts';
import type { Lab } from './lab.ts';
import { reconcileNights } from './nightly/scheduled-nights.ts';
import { requestDigests } from './notices/nightly-digest.ts';
import { whatStirs } from './queues/stirring.ts';
import { requestBisecting } from './regressions/advance-bisection.ts';
import { requestPlanning } from './runs/plan.ts';
import { databaseTime, later } from './store/database.ts';
import { wake } from './store/wakeups.ts';

const INTERVAL_MS = 1000;

/** Time for an agent to find the lab again, however short its lease is. */
const MIN_GRACE_SECONDS = 10;

/** This long without a pass, the database was away or the machine asleep. */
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
  const stirs = await whatStirs(lab.db);
  if (stirs.runs) await requestPlanning(lab);
  if (stirs.builds) await dropAbandoned(lab.db);
  if (stirs.queued) lab.send('dispatch');
  if (stirs.leased) await requestExpiries(lab);
  if (stirs.judging) await requestJudging(lab);
  if (stirs.leased) await requestEarlyVerdicts(lab);
  if (stirs.health) await requestHealth(lab);
  if (stirs.github || lab.github.settings.credentials) await reconcileGithub(lab);
  if (stirs.schedules || stirs.nights) await reconcileNights(lab);
  if (stirs.news) await requestNews(lab);
  if (stirs.bisections) await requestBisecting(lab);
  if (stirs.nights) await requestDigests(lab);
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
  await db.task.updateMany({ where: { state: 'queued' }, data: { strandedSince: null } });
  // A poll may have died with the process that held it. One that lives on must begin again.
  await db.$transaction(async (tx) => {
    const forgotten = await tx.agent.updateManyAndReturn({
      where: { waitingUntil: { not: null } },
      data: { waitingUntil: null },
      select: { id: true },
    });
    for (const { id } of forgotten) await wake(tx, id);
  });
}
