import type { JobResult } from '../../core/protocol/result.ts';
import { holdsForAllSlices, judgeSlices } from '../../core/suites/judge-slices.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import type { Lab } from '../lab.ts';
import type { Transaction } from '../store/database.ts';
import { loadJobEvidence } from '../store/evidence.ts';
import type { JobEnding } from '../store/results.ts';
import { storable } from '../store/storable-json.ts';
import { finishJob } from './finish.ts';
import { markTaskDone, updateTasks } from './task-state.ts';

/** Ends a locked task with its result, and its job too if that needs no other task. */
export async function finishTask(
  lab: Lab,
  tx: Transaction,
  id: string,
  own: JobEnding,
): Promise<void> {
  const { jobId } = await markTaskDone(tx, id);
  const tasks = await tx.task.findMany({ where: { jobId }, orderBy: { slice: 'asc' } });
  const done = tasks.filter(({ state }) => state === 'done');
  const isDecisive = done.length === 1 && !done[0]?.failure && holdsForAllSlices(own.result);
  if (tasks.length === 1 || isDecisive) return finishJob(lab, tx, jobId, own);
  if (done.length < tasks.length) return;

  const evidence = await loadJobEvidence(tx, jobId);
  if (evidence.length === 0) return finishJob(lab, tx, jobId, own);
  const { spec } = await tx.job.findUniqueOrThrow({ where: { id: jobId }, select: { spec: true } });
  const failures = tasks.flatMap(({ failure }) => failure ?? []);
  const { result, learnt } = judgeSlices(jobSpecSchema.parse(spec), evidence, failures);
  result.notes.push(...(await secondOpinionsOn(tx, jobId)));
  await finishJob(lab, tx, jobId, { result, evidence, learnt });
}

async function secondOpinionsOn(tx: Transaction, jobId: string): Promise<string[]> {
  const attempts = await tx.attempt.findMany({
    where: { task: { jobId }, ending: 'completed' },
    orderBy: { task: { slice: 'asc' } },
    select: { secondOpinion: true },
  });
  return [...new Set(attempts.flatMap(({ secondOpinion }) => secondOpinion ?? []))];
}

/** Ends a locked task that the lab failed to run or judge. The job's other slices still count. */
export async function giveUpTask(
  lab: Lab,
  tx: Transaction,
  id: string,
  result: JobResult,
): Promise<void> {
  const failure = storable(result.reason);
  await updateTasks(tx, { id }, { failure });
  // Evidence that could not be judged must be left out when the slices are judged together.
  await tx.attempt.updateMany({
    where: { taskId: id, ending: 'completed' },
    data: { ending: 'fault', reason: failure },
  });
  await finishTask(lab, tx, id, { result, evidence: [], learnt: {} });
}
