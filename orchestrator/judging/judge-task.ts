import { unjudged } from '../../core/protocol/result.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { judgeSearchAttempt } from '../health/host-crash-search.ts';
import { judgeRetrial } from '../health/retrials.ts';
import { acceptOrRequeue, judgeSecondOpinion } from '../health/second-opinions.ts';
import { latestAttemptOf } from '../health/task-inquiries.ts';
import type { Lab } from '../lab.ts';
import { retryOrFinish } from '../leases/end-attempt.ts';
import { finishTask, giveUpTask } from '../runs/finish-task.ts';
import { rememberWorkers } from '../runs/known-results.ts';
import { lockTask } from '../runs/task-state.ts';
import { loadEvidence } from '../store/evidence.ts';
import { storable } from '../store/storable-json.ts';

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
  const { result, labFault, learnt } = lab.judge(spec, evidence);
  if (attempt.secondOpinion) result.notes.push(attempt.secondOpinion);
  // Untrusted code can print any result, so other jobs must learn nothing from it.
  const isTrusted = job.run.trust === 'trusted';

  const needsDispatch = await lab.db.$transaction(async (tx) => {
    const task = await lockTask(tx, taskId);
    if (task?.state !== 'judging' || task.fence !== attempt.task.fence) return false;
    if (isTrusted) await rememberWorkers(tx, job, learnt.workers);
    if (labFault) {
      const reason = storable(result.reason);
      await tx.attempt.update({ where: { id: attempt.id }, data: { ending: 'fault', reason } });
      await retryOrFinish(lab, tx, taskId, result);
      return true;
    }
    if (!(await acceptOrRequeue(tx, attempt, { spec, result }))) return true;
    await finishTask(lab, tx, taskId, { result, evidence, learnt });
    return false;
  });
  lab.log.info({ jobId: job.id, verdict: result.verdict, labFault }, 'Judged an attempt');
  if (needsDispatch) lab.send('dispatch');
  await lab.hooks.onTaskJudged(lab, job.run);
}

export async function giveUpJudging(lab: Lab, taskId: string, reason: string): Promise<void> {
  await lab.db.$transaction(async (tx) => {
    const task = await lockTask(tx, taskId);
    if (task?.state !== 'judging') return;
    await giveUpTask(lab, tx, taskId, unjudged(`The lab could not judge the evidence: ${reason}`));
  });
}

const INQUIRY_JUDGES = {
  opinion: judgeSecondOpinion,
  search: judgeSearchAttempt,
  retrial: judgeRetrial,
};

/** The judging step of a task that has an inquiry. False if it has none. */
async function judgeInquiry(lab: Lab, taskId: string): Promise<boolean> {
  const inquiry = await lab.db.inquiry.findFirst({ where: { taskId, task: { state: 'judging' } } });
  if (!inquiry || inquiry.kind === 'absence') return false;
  const judge = INQUIRY_JUDGES[inquiry.kind];
  const attempt = await latestAttemptOf(lab.db, taskId);
  const evidence = await loadEvidence(lab.db, attempt.id);
  await lab.db.$transaction(async (tx) => {
    const task = await lockTask(tx, taskId);
    const isStillOpen = await tx.inquiry.count({ where: { taskId, since: inquiry.since } });
    if (task?.state !== 'judging' || task.fence !== attempt.fence || !isStillOpen) return;
    await judge(lab, tx, inquiry, attempt, evidence);
  });
  lab.send('judging', taskId);
  lab.send('health');
  lab.send('dispatch');
  return true;
}
