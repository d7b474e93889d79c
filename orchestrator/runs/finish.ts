import { runVerdict } from '../../core/planning/verdict.ts';
import type { JobResult } from '../../core/protocol/result.ts';
import { notFound } from '../refusal.ts';
import { type Database, databaseTime, lockRun, type Transaction } from '../store/database.ts';
import type { RunState, Task } from '../store/generated/client.ts';
import { storeResult } from '../store/results.ts';

export const UNFINISHED: RunState[] = ['queued', 'running'];
export const CANCELLABLE: RunState[] = [...UNFINISHED, 'awaitingApproval'];

/** Locks a task's run, and gives the task as it then stands. Planning may have removed it. */
export async function lockTask(tx: Transaction, id: string): Promise<Task | null> {
  const job = await tx.job.findFirst({ where: { task: { id } }, select: { runId: true } });
  if (!job) return null;
  await lockRun(tx, job.runId);
  return tx.task.findUnique({ where: { id } });
}

/** Gives a locked task's job its one verdict, and the run its own if this was the last job. */
export async function finishTask(tx: Transaction, id: string, result: JobResult): Promise<void> {
  const { job } = await tx.task.update({
    where: { id },
    data: { state: 'done' },
    select: { job: { select: { id: true, runId: true } } },
  });
  await storeResult(tx, job.id, result);
  await finishRunIfJudged(tx, job.runId);
}

export async function finishRunIfJudged(tx: Transaction, runId: string): Promise<void> {
  const jobs = await tx.job.findMany({
    where: { runId },
    select: { required: true, verdict: true },
  });
  if (jobs.some(({ verdict }) => verdict === null)) return;
  await tx.run.update({
    where: { id: runId },
    data: { state: 'done', verdict: runVerdict(jobs), finishedAt: await databaseTime(tx) },
  });
}

/** Stops what is left of a run. Jobs that have a verdict keep it, and so does a finished run. */
export async function cancelRun(db: Database, runId: string): Promise<void> {
  await db.$transaction(async (tx) => {
    await lockRun(tx, runId);
    const run = await tx.run.findUnique({ where: { id: runId }, select: { state: true } });
    if (!run) throw notFound('run', runId);
    if (!CANCELLABLE.includes(run.state)) return;
    const now = await databaseTime(tx);
    await tx.attempt.updateMany({
      where: { task: { job: { runId } }, ending: null },
      data: { ending: 'withdrawn', reason: 'The run was cancelled.', endedAt: now },
    });
    await tx.task.updateMany({
      where: { job: { runId }, state: { not: 'done' } },
      data: { state: 'cancelled' },
    });
    await tx.run.update({ where: { id: runId }, data: { state: 'cancelled', finishedAt: now } });
  });
}
