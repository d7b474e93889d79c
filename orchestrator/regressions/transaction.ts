import type { Lab } from '../lab.ts';
import type { Transaction } from '../store/database.ts';

/** A transaction that holds the lock on one repository's regressions and bisections. */
export interface RegressionTransaction {
  tx: Transaction;
  repositoryName: string;
  now: Date;
}

/** Never lock a run after this: the opposite order is in use, and the two could deadlock. */
export async function lockRegressions(
  lab: Lab,
  tx: Transaction,
  repositoryName: string,
): Promise<RegressionTransaction> {
  const key = `regressions ${repositoryName}`;
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${key}, 0))`;
  return { tx, repositoryName, now: new Date(lab.now()) };
}

export function withRegressionLock<T>(
  lab: Lab,
  repositoryName: string,
  work: (locked: RegressionTransaction) => Promise<T>,
): Promise<T> {
  return lab.db.$transaction(async (tx) => work(await lockRegressions(lab, tx, repositoryName)));
}
