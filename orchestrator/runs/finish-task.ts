import type { JobResult } from '../../core/protocol/result.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { holdsForAllSlices, judgeSlices } from '../../core/suites/slices.ts';
import type { Transaction } from '../store/database.ts';
import { loadJobEvidence } from '../store/evidence.ts';
import { storable } from '../store/storable.ts';
import { finishJob, type JobEnding } from './finish.ts';

/** Ends a locked task with what it came to, and its job if that was the last one needed. */
export async function finishTask(tx: Transaction, id: string, own: JobEnding): Promise<void> {
  const { jobId } = await tx.task.update({ where: { id }, data: { state: 'done' } });
  const tasks = await tx.task.findMany({ where: { jobId }, orderBy: { slice: 'asc' } });
  const done = tasks.filter(({ state }) => state === 'done');
  const isDecisive = done.length === 1 && !done[0]?.failure && holdsForAllSlices(own.result);
  if (tasks.length === 1 || isDecisive) return finishJob(tx, jobId, own);
  if (done.length < tasks.length) return;

  const evidence = await loadJobEvidence(tx, jobId);
  if (evidence.length === 0) return finishJob(tx, jobId, own);
  const { spec } = await tx.job.findUniqueOrThrow({ where: { id: jobId }, select: { spec: true } });
  const failures = tasks.flatMap(({ failure }) => failure ?? []);
  const { result, learnt } = judgeSlices(jobSpecSchema.parse(spec), evidence, failures);
  result.notes.push(...(await secondOpinionsOn(tx, jobId)));
  await finishJob(tx, jobId, { result, evidence, learnt });
}

async function secondOpinionsOn(tx: Transaction, jobId: string): Promise<string[]> {
  const attempts = await tx.attempt.findMany({
    where: { task: { jobId }, ending: 'completed' },
    orderBy: { task: { slice: 'asc' } },
    select: { secondOpinion: true },
  });
  return [...new Set(attempts.flatMap(({ secondOpinion }) => secondOpinion ?? []))];
}

/** Ends a locked task that the lab let down. The job's other slices still count. */
export async function giveUpTask(tx: Transaction, id: string, result: JobResult): Promise<void> {
  const failure = storable(result.reason);
  await tx.task.update({ where: { id }, data: { failure } });
  // Evidence that could not be judged must not be met again with that of the other slices.
  await tx.attempt.updateMany({
    where: { taskId: id, ending: 'completed' },
    data: { ending: 'fault', reason: failure },
  });
  await finishTask(tx, id, { result, evidence: [], learnt: {} });
}
