import { sum } from 'simple-statistics';
import type { Evidence } from '../../core/suites/schemas.ts';
import type { Transaction } from '../store/database.ts';

/** How long a job held its devices, less its builds. */
export async function suiteSeconds(
  tx: Transaction,
  jobId: string,
  evidence: Evidence[],
): Promise<number> {
  const attempts = await tx.attempt.findMany({
    where: { task: { jobId }, ending: 'completed', isAside: false },
  });
  const held = attempts.map(({ startedAt, endedAt }) => Number(endedAt) - Number(startedAt));
  const builds = evidence.flatMap((it) => (it.type === 'build' && !it.cached ? it.seconds : []));
  return sum(held) / 1000 - sum(builds);
}
