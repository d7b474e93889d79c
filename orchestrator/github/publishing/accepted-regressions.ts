import { tolerant } from '../../../core/planning/spec.ts';
import type { Verdict } from '../../../core/protocol/result.ts';
import type { Job, Run } from '../../../core/protocol/run.ts';
import { judgeJob } from '../../../core/suites/judge.ts';
import { jobSpecSchema } from '../../../core/suites/schemas.ts';
import type { Database } from '../../store/database.ts';
import { loadJobEvidence } from '../../store/evidence.ts';

/** A run once its lost support, weakened tests and slowdowns are accepted. They are still shown. */
export async function withAcceptance(db: Database, run: Run): Promise<Run> {
  const jobs: Job[] = [];
  for (const job of run.jobs) {
    const { result } = job;
    // An early result may be of just what was accepted.
    const rest = { ...job, earlyResult: undefined };
    const verdict = result?.verdict === 'regression' && (await tolerantVerdict(db, job.id));
    if (!result || !verdict || verdict === 'regression') jobs.push(rest);
    else jobs.push({ ...rest, result: { ...result, verdict, reason: REASONS[verdict](result) } });
  }
  return { ...run, jobs };
}

const REASONS = {
  pass: ({ reason }: { reason: string }): string => `${reason} That is accepted.`,
  unjudged: ({ reason }: { reason: string }): string =>
    `${reason} That is accepted, but the rest could not be judged.`,
};

/** The evidence is judged again, since a regression can hide that the rest was never tested. */
async function tolerantVerdict(db: Database, id: string): Promise<Verdict> {
  const job = await db.job.findUniqueOrThrow({ where: { id } });
  if (job.tolerant) return job.tolerant;
  const spec = tolerant(jobSpecSchema.parse(job.spec));
  const { verdict } = judgeJob(spec, await loadJobEvidence(db, id)).result;
  await db.job.update({ where: { id }, data: { tolerant: verdict } });
  return verdict;
}
