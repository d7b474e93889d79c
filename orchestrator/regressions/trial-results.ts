import { trialSchema } from '../../core/history/bisection/trial.ts';
import { observe, outcomeOf } from '../../core/history/bisection/trial-results.ts';
import {
  type BisectGoal,
  bisectGoalSchema,
  needNeighbours,
  symptomsOfResult,
} from '../../core/history/regressions/symptoms.ts';
import type { JobResult } from '../../core/protocol/result.ts';
import type { Lab } from '../lab.ts';
import { loadJobEvidence } from '../store/evidence.ts';
import type { Bisection, BisectionStep, Job } from '../store/generated/client.ts';
import { resultOf } from '../store/results.ts';
import { openRecord } from './group-by-cause.ts';
import { withRegressionLock } from './transaction.ts';

type JudgedJob = Omit<Job, 'result'> & { result: JobResult };

/** Notes what the finished run of a step has shown. */
export async function recordTrialResult(
  lab: Lab,
  bisection: Bisection,
  step: BisectionStep,
): Promise<void> {
  const { id: bisectionId, repositoryName, jobId } = bisection;
  const jobs = await judgedJobs(lab, step.runId);
  const chosen = jobId === null ? chooseJob(jobs) : null;
  const job = chosen?.job ?? jobs[0];
  if (!job) throw new Error(`Run ${step.runId} ended without a job.`);
  const trial = trialSchema.parse(step.trial);
  const names = new Set(trial.names);
  const complaints =
    chosen?.inquiry.complaints ??
    bisectGoalSchema.parse(bisection.inquiry).complaints.filter(({ name }) => names.has(name));
  const evidence = await loadJobEvidence(lab.db, job.id);
  const observation = observe(trial, complaints, job.result, evidence);

  await withRegressionLock(lab, repositoryName, async (locked) => {
    const { count } = await locked.tx.bisectionStep.updateMany({
      where: { bisectionId, number: step.number, outcome: 'running' },
      data: { observation, outcome: outcomeOf(trial, observation), builds: observation.builds },
    });
    if (count === 0) return;
    if (chosen) {
      const data = {
        jobId: job.id,
        target: job.target,
        class: job.class,
        inquiry: chosen.inquiry,
      };
      await locked.tx.bisection.update({ where: { id: bisectionId }, data, select: { id: true } });
    }
    const worse = Object.entries(observation.readings).filter(([, it]) => it.sign === 'worse');
    await openRecord(
      locked,
      bisectionId,
      worse.map(([name]) => name),
    );
  });
}

async function judgedJobs({ db }: Lab, runId: string): Promise<JudgedJob[]> {
  const include = { changes: { orderBy: { position: 'asc' } } } as const;
  const jobs = await db.job.findMany({ where: { runId }, orderBy: { id: 'asc' }, include });
  return jobs.flatMap((job) => {
    const result = resultOf(job);
    return result ? [{ ...job, result }] : [];
  });
}

/** A bisection by hand starts on every target, and goes on with the job that showed the most. */
function chooseJob(jobs: JudgedJob[]): { job: JudgedJob; inquiry: ChosenSymptoms } | null {
  for (const certainty of ['proven', 'possible'] as const) {
    const [best] = jobs
      .map((job) => ({ job, complaints: symptomsOfResult(job.result, certainty) }))
      .sort((a, b) => b.complaints.length - a.complaints.length);
    if (!best?.complaints.length) continue;
    const { job, complaints } = best;
    return { job, inquiry: { complaints, neighbours: needNeighbours(job.result, complaints) } };
  }
  return null;
}

type ChosenSymptoms = Pick<BisectGoal, 'complaints' | 'neighbours'>;
