import { unjudged } from '../../core/protocol/result.ts';
import { judgeJob } from '../../core/suites/judge.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { acceptOrRequeue } from '../health/second-opinions.ts';
import { judgeInquiry } from '../health/step.ts';
import type { Lab } from '../lab.ts';
import { retryOrFinish } from '../leases/end-attempt.ts';
import { requestBisecting } from '../regressions/advance-bisection.ts';
import { lockTask } from '../runs/finish.ts';
import { finishTask, giveUpTask } from '../runs/finish-task.ts';
import { rememberWorkers } from '../runs/known-results.ts';
import { loadEvidence } from '../store/evidence.ts';
import { storable } from '../store/storable.ts';

/** The judging step: turns a completed attempt's evidence into a verdict, or into a retry. */
export async function judgeTask(lab: Lab, taskId: string): Promise<void> {
  if (await judgeInquiry(lab, taskId)) return;
  const attempt = await lab.db.attempt.findFirst({
    where: {
      taskId,
      ending: 'completed',
      isAside: false,
      task: { state: 'judging', inquiry: null },
    },
    include: { task: { select: { fence: true } } },
  });
  if (!attempt) return;
  const job = await lab.db.job.findFirstOrThrow({
    where: { tasks: { some: { id: taskId } } },
    include: { run: { select: { trust: true, trigger: true, repositoryName: true } } },
  });
  const evidence = await loadEvidence(lab.db, attempt.id);
  const spec = jobSpecSchema.parse(job.spec);
  const { result, labFault, learnt } = judgeJob(spec, evidence);
  if (attempt.secondOpinion) result.notes.push(attempt.secondOpinion);
  // Hostile code can print any result, and must not steer the jobs of others with it.
  const believed = job.run.trust === 'trusted';

  const goesOn = await lab.db.$transaction(async (tx) => {
    const task = await lockTask(tx, taskId);
    if (task?.state !== 'judging' || task.fence !== attempt.task.fence) return false;
    if (believed) await rememberWorkers(tx, job, learnt.workers);
    if (labFault) {
      const reason = storable(result.reason);
      await tx.attempt.update({ where: { id: attempt.id }, data: { ending: 'fault', reason } });
      await retryOrFinish(tx, taskId, result);
      return true;
    }
    if (!(await acceptOrRequeue(tx, attempt, { spec, result }))) return true;
    await finishTask(tx, taskId, { result, evidence, learnt });
    return false;
  });
  lab.log.info({ jobId: job.id, verdict: result.verdict, labFault }, 'Judged an attempt');
  if (goesOn) lab.send('dispatch');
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
