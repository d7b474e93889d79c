import { sightingsOf } from '../../core/history/sightings.ts';
import { extentKey, isPartial, WHOLE } from '../../core/planning/baseline.ts';
import { checksCases } from '../../core/suites/registry.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import type { JobEnding } from '../runs/finish.ts';
import { suiteSeconds } from '../runs/suite-time.ts';
import type { Transaction } from '../store/database.ts';
import type { Job, Run } from '../store/generated/client.ts';
import { storable } from '../store/storable.ts';
import { recordNightJob } from './record-job.ts';

/** Adds a night's job to history, in the transaction that ends it. */
export async function addToHistory(
  tx: Transaction,
  { id: jobId, run, target, lineage, ...job }: Job & { run: Run },
  { result, evidence }: JobEnding,
): Promise<void> {
  if (lineage === null || job.class === null) return;
  const spec = jobSpecSchema.parse(job.spec);
  const isWhole = extentKey(spec.suite, spec.policy) === WHOLE && result.verdict !== 'unjudged';
  await recordNightJob(tx, {
    repositoryName: run.repositoryName,
    runId: run.id,
    jobId,
    at: run.createdAt,
    target,
    lineage,
    class: job.class,
    spec,
    isPartial: isPartial(spec, result),
    result: storable(result),
    sightings: checksCases(spec) ? sightingsOf(evidence) : null,
    seconds: isWhole ? await suiteSeconds(tx, jobId, evidence) : null,
  });
}
