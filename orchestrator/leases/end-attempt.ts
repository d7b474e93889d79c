import { type JobResult, unjudged } from '../../core/protocol/result.ts';
import { afterFailure } from '../health/failed-attempts.ts';
import { lockTask } from '../runs/finish.ts';
import { giveUpTask } from '../runs/finish-task.ts';
import { databaseTime, type Transaction } from '../store/database.ts';
import type { Attempt, Ending } from '../store/generated/client.ts';

export const MAX_ATTEMPTS = 3;

/** The endings that use up one of a task's attempts. */
export const FAILURES: Ending[] = ['fault', 'lost'];

export function openAttemptsOf(tx: Transaction, agentId: string): Promise<Attempt[]> {
  // Ending one locks its run, and runs are always locked in one order.
  const orderBy = { task: { job: { runId: 'asc' } } } as const;
  return tx.attempt.findMany({ where: { agentId, ending: null }, orderBy });
}

/** Ends an attempt and moves its task on. One that has already ended stays as it is. */
export async function endAttempt(
  tx: Transaction,
  id: string,
  ending: Ending,
  reason: string | null,
): Promise<void> {
  const { taskId } = await tx.attempt.findUniqueOrThrow({ where: { id } });
  await lockTask(tx, taskId);
  const { count } = await tx.attempt.updateMany({
    where: { id, ending: null },
    data: { ending, reason, endedAt: await databaseTime(tx) },
  });
  if (count === 0) return;
  if (ending === 'completed' || ending === 'built') {
    const state = ending === 'built' ? 'queued' : 'judging';
    await tx.task.update({ where: { id: taskId }, data: { state } });
    return;
  }
  const summary = `The lab failed at this job ${MAX_ATTEMPTS} times. The last time: ${reason}`;
  await retryOrFinish(tx, taskId, unjudged(summary));
}

/** Queues a locked task again, or gives it up with `result` when its attempts are used up. */
export async function retryOrFinish(
  tx: Transaction,
  taskId: string,
  result: JobResult,
): Promise<void> {
  const where = { taskId, ending: { in: FAILURES }, isAside: false };
  const failures = await tx.attempt.count({ where });
  if (await afterFailure(tx, taskId, failures < MAX_ATTEMPTS)) return;
  if (failures >= MAX_ATTEMPTS) await giveUpTask(tx, taskId, result);
  else await tx.task.update({ where: { id: taskId }, data: { state: 'queued' } });
}
