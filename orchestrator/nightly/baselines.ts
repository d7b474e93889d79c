import { createHash } from 'node:crypto';
import type { FrozenRun } from '../../core/planning/job-spec.ts';
import type { PlannedJob } from '../../core/planning/jobs.ts';
import { extentKey, nextBase, WHOLE } from '../../core/planning/nightly-baseline.ts';
import { extentOf } from '../../core/planning/nightly-jobs.ts';
import { checksCases } from '../../core/suites/registry.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { suiteSeconds } from '../runs/suite-time.ts';
import type { Transaction } from '../store/database.ts';
import type { Baseline, Job } from '../store/generated/client.ts';
import type { JobEnding } from '../store/results.ts';

/** A selection can be longer than an index takes. */
const digestOf = (extent: string): string => createHash('sha256').update(extent).digest('hex');

/** Where this job's last judged night left off. With a new selection, that of another one. */
export async function baselineOf(
  db: Transaction,
  repositoryName: string,
  run: FrozenRun,
  { target, suite, on }: PlannedJob,
): Promise<Baseline | null> {
  if (!on) return null;
  const rows = await db.baseline.findMany({
    where: { repositoryName, target: target.name, lineage: on.lineage, suite },
    orderBy: { extent: 'asc' },
  });
  const ofExtent = (key: string): Baseline | undefined =>
    rows.find(({ extent }) => extent === digestOf(key));
  const other = ofExtent(WHOLE) ?? rows[0];
  const borrowed = other ? { ...other, seconds: null } : null;
  return ofExtent(extentKey(suite, extentOf(run, suite))) ?? borrowed;
}

/** Notes where a night's job has left off, in the transaction that ends it. */
export async function moveBaseline(
  tx: Transaction,
  repositoryName: string,
  job: Job,
  { result, evidence, learnt }: JobEnding,
): Promise<void> {
  const { target, lineage, suite } = job;
  if (lineage === null) return;
  // What broke in a slice that never ran would pass for pre-existing from then on.
  if (await tx.task.count({ where: { jobId: job.id, failure: { not: null } } })) return;
  const spec = jobSpecSchema.parse(job.spec);
  const extent = digestOf(extentKey(spec.suite, spec.policy));
  const track = { repositoryName, target, lineage, suite };
  const key = { ...track, extent };
  const commit = nextBase(spec, result, (await tx.baseline.count({ where: key })) === 0);
  if (commit === null) return;
  const seconds = await suiteSeconds(tx, job.id, evidence);
  // A job that computed nothing says nothing of how long the suite takes.
  const data = { commit, rotation: learnt.rotation, seconds: result.device ? seconds : null };
  await tx.baseline.upsert({ where: { id: key }, create: { ...key, ...data }, update: data });
  // It has judged all that the narrowed nights before it did.
  if (checksCases(spec) && extent === digestOf(WHOLE)) {
    await tx.baseline.deleteMany({ where: { ...track, extent: { not: extent } } });
  }
}
