import { MAX_OVERTAKEN } from '../../core/planning/assign.ts';
import type { Database } from '../store/database.ts';

interface PastLease {
  runId: string;
  startedAt: Date;
}

/** The last few leases of each of these classes, latest first. */
export async function latestLeases(
  db: Database,
  classes: string[],
): Promise<Map<string | null, PastLease[]>> {
  const leases = new Map<string | null, PastLease[]>();
  for (const name of new Set(classes)) {
    const attempts = await db.attempt.findMany({
      where: { task: { job: { class: name } } },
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
