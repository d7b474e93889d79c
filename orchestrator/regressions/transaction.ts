import type { Lab } from '../lab.ts';
import type { Transaction } from '../store/database.ts';

/** A transaction that holds the lock on one repository's regressions and bisections. */
export interface Desk {
  tx: Transaction;
  repositoryName: string;
  now: Date;
}

/** No run's lock is taken after this one. */
export async function takeDesk(lab: Lab, tx: Transaction, repositoryName: string): Promise<Desk> {
  const key = `regressions ${repositoryName}`;
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${key}, 0))`;
  return { tx, repositoryName, now: new Date(lab.now()) };
}

export function atDesk<T>(
  lab: Lab,
  repositoryName: string,
  work: (desk: Desk) => Promise<T>,
): Promise<T> {
  return lab.db.$transaction(async (tx) => work(await takeDesk(lab, tx, repositoryName)));
}
