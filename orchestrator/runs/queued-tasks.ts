import { groupBy } from '../../core/groups.ts';
import { fairShareGroupOf, fairShareKeyOf, MAX_OVERTAKEN } from '../../core/planning/fair-share.ts';
import { NO_DEVICE } from '../../core/protocol/build.ts';
import { PARTY } from '../fleet/agents.ts';
import type { Transaction } from '../store/database.ts';

interface PastLease {
  runId: string;
  startedAt: Date;
}

/** The last few leases of each of these classes, latest first. */
export async function latestLeases(
  db: Transaction,
  classes: string[],
): Promise<Map<string | null, PastLease[]>> {
  const leases = new Map<string | null, PastLease[]>();
  for (const name of new Set(classes)) {
    const attempts = await db.attempt.findMany({
      where: { task: { job: { class: name } }, deviceId: { not: NO_DEVICE } },
      orderBy: { id: 'desc' },
      take: MAX_OVERTAKEN,
      select: { startedAt: true, task: { select: { job: { select: { runId: true } } } } },
    });
    leases.set(
      name,
      attempts.map(({ startedAt, task }) => ({ startedAt, runId: task.job.runId })),
    );
  }
  return leases;
}

export function timesOvertaken(latest: PastLease[], runId: string, createdAt: Date): number {
  const before = latest.findIndex((lease) => lease.runId === runId || lease.startedAt < createdAt);
  return before < 0 ? latest.length : before;
}

/**
 * When the parties of these runs last got a device of each class, by `fairShareKeyOf`. A lease that
 * came to nothing does not send its party to the back of the line.
 */
export async function lastServed(
  db: Transaction,
  runs: Parameters<typeof fairShareGroupOf>[0][],
): Promise<Map<string, number>> {
  const parties = [...new Map(runs.map((run) => [fairShareGroupOf(run), run])).values()];
  const ofParties = [...groupBy(parties, (run) => run.repositoryName)].flatMap(
    ([repositoryName, own]) => [
      { id: { in: own.filter(({ pull }) => pull === null).map(({ id }) => id) } },
      { repositoryName, pull: { in: own.flatMap(({ pull }) => pull ?? []) } },
    ],
  );
  const attempts = await db.attempt.findMany({
    where: {
      OR: [{ ending: null }, { ending: 'completed' }],
      task: { job: { run: { OR: ofParties } } },
    },
    orderBy: { startedAt: 'asc' },
    select: { startedAt: true, task: { select: { job: { select: { class: true, run: PARTY } } } } },
  });
  return new Map(
    attempts.map(({ startedAt, task: { job } }) => [
      fairShareKeyOf({ party: fairShareGroupOf(job.run), class: job.class }),
      Number(startedAt),
    ]),
  );
}
