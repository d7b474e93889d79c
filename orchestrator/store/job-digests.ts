import { digestSchema, type ResultDigest } from '../../core/protocol/summary.ts';
import { digestOf } from '../../core/reports/result-digest.ts';
import { outcomesOf } from '../../core/suites/judge.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import type { Transaction } from './database.ts';
import { loadJobEvidence } from './evidence.ts';
import type { Job } from './generated/client.ts';
import { type JobEnding, resultOf } from './results.ts';
import { storable } from './storable-json.ts';

export async function storeDigest(
  tx: Transaction,
  job: Pick<Job, 'id' | 'spec'>,
  { result, evidence }: Pick<JobEnding, 'result' | 'evidence'>,
): Promise<ResultDigest> {
  const content = digestSchema.parse(
    storable(digestOf(result, outcomesOf(jobSpecSchema.parse(job.spec), evidence))),
  );
  await tx.jobDigest.createMany({ data: { jobId: job.id, content }, skipDuplicates: true });
  return content;
}

/** For a job that was judged before the lab kept digests. */
export async function backfillDigest(db: Transaction, id: string): Promise<ResultDigest | null> {
  const job = await db.job.findUniqueOrThrow({ where: { id }, include: { changes: true } });
  const result = resultOf(job);
  return result && storeDigest(db, job, { result, evidence: await loadJobEvidence(db, id) });
}
