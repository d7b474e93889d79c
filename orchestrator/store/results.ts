import { type JobResult, jobResultSchema } from '../../core/protocol/result.ts';
import type { Judgement } from '../../core/suites/judge.ts';
import type { Evidence } from '../../core/suites/schemas.ts';
import { insertRows } from './bulk.ts';
import type { Transaction } from './database.ts';
import type { CaseChange, Job } from './generated/client.ts';
import { storable } from './storable-json.ts';

export async function storeResult(
  tx: Transaction,
  jobId: string,
  result: JobResult,
): Promise<void> {
  // Checked now, as a result that can't be read back would make its whole run unreadable.
  const { changes, ...rest } = jobResultSchema.parse(storable(result));
  await tx.job.updateMany({ where: { id: jobId }, data: { verdict: rest.verdict, result: rest } });
  const rows = changes.map(({ name, change, ...details }, position) => {
    return { jobId, position, name, change, details };
  });
  await insertRows(tx, 'CaseChange', rows);
}

/** One field of a job's result, picked out by PostgreSQL since the whole may be megabytes. */
export async function partOfResult(
  db: Transaction,
  jobId: string,
  field: Exclude<keyof JobResult, 'changes'>,
): Promise<unknown> {
  const [row] = await db.$queryRaw<{ part: unknown }[]>`
    SELECT result->${field}::text AS part FROM "Job" WHERE id = ${jobId}`;
  return row?.part;
}

export function resultOf(job: Job & { changes: CaseChange[] }): JobResult | null {
  if (job.result === null) return null;
  const changes = job.changes.map(({ name, change, details }) => {
    return { name, change, ...(details as object) };
  });
  return jobResultSchema.parse({ ...(job.result as object), changes });
}

export interface JobEnding {
  result: JobResult;
  /** Of all its slices. It is empty when the lab failed to run any of them. */
  evidence: Evidence[];
  learnt: Judgement['learnt'];
}
