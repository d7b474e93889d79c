import { jobSpecSchema } from '../../core/protocol/job.ts';
import { unjudged } from '../../core/protocol/result.ts';
import { judgeJob } from '../../core/suites/judge.ts';
import type { Lab } from '../lab.ts';
import { retryOrFinish } from '../leases/attempts.ts';
import { requestBisecting } from '../regressions/step.ts';
import { loadEvidence } from '../store/evidence.ts';
import { storable } from '../store/storable.ts';
import { lockTask } from './finish.ts';
import { rememberWorkers } from './learning.ts';
import { finishTask, giveUpTask } from './slices.ts';

/** The judging step: turns a completed attempt's evidence into a verdict, or into a retry. */
export async function judgeTask(lab: Lab, taskId: string): Promise<void> {
  const attempt = await lab.db.attempt.findFirst({
    where: { taskId, ending: 'completed', task: { state: 'judging' } },
  });
  if (!attempt) return;
  const job = await lab.db.job.findFirstOrThrow({
    where: { tasks: { some: { id: taskId } } },
    include: { run: { select: { trust: true, trigger: true, repositoryName: true } } },
  });
  const evidence = await loadEvidence(lab.db, attempt.id);
  const { result, labFault, learnt } = judgeJob(jobSpecSchema.parse(job.spec), evidence);
  // Hostile code can print any result, and must not steer the jobs of others with it.
  const believed = job.run.trust === 'trusted';

  await lab.db.$transaction(async (tx) => {
    const task = await lockTask(tx, taskId);
    if (task?.state !== 'judging' || task.fence !== attempt.fence) return;
    if (believed) await rememberWorkers(tx, job, learnt.workers);
    if (labFault) {
      const reason = storable(result.reason);
      await tx.attempt.update({ where: { id: attempt.id }, data: { ending: 'fault', reason } });
      await retryOrFinish(tx, taskId, result);
    } else {
      await finishTask(tx, taskId, { result, evidence, learnt });
    }
  });
  lab.log.info({ jobId: job.id, verdict: result.verdict, labFault }, 'Judged an attempt');
  if (labFault) lab.send('dispatch');
  if (job.run.trigger === 'nightly') lab.send('news', job.run.repositoryName);
  if (job.run.trigger === 'bisection') await requestBisecting(lab);
}

export async function giveUpJudging({ db }: Lab, taskId: string, reason: string): Promise<void> {
  await db.$transaction(async (tx) => {
    const task = await lockTask(tx, taskId);
    if (task?.state !== 'judging') return;
    await giveUpTask(tx, taskId, unjudged(`The lab could not judge the evidence: ${reason}`));
  });
}
