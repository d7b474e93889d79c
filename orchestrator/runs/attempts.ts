import { databaseTime, type Transaction } from '../store/database.ts';
import type { Attempt, Ending } from '../store/generated/client.ts';
import { lockTask, requeueTask } from './task-state.ts';

export const MAX_ATTEMPTS = 3;

/** The endings that use up one of a task's attempts. */
export const FAILURES: Ending[] = ['fault', 'lost'];

export function openAttemptsOf(tx: Transaction, agentId: string): Promise<Attempt[]> {
  // Ending one locks its run, and runs are always locked in one order.
  const orderBy = { task: { job: { runId: 'asc' } } } as const;
  return tx.attempt.findMany({ where: { agentId, ending: null }, orderBy });
}

/** Locks an attempt's run and records its ending. Gives its task's id, or null if it had ended. */
export async function closeAttempt(
  tx: Transaction,
  id: string,
  ending: Ending,
  reason: string | null,
): Promise<string | null> {
  const { taskId } = await tx.attempt.findUniqueOrThrow({ where: { id } });
  await lockTask(tx, taskId);
  const { count } = await tx.attempt.updateMany({
    where: { id, ending: null },
    data: { ending, reason, endedAt: await databaseTime(tx) },
  });
  return count > 0 ? taskId : null;
}

/** Takes a task back from its agent and queues it again. This uses up none of its attempts. */
export async function withdrawAttempt(tx: Transaction, id: string, reason: string): Promise<void> {
  const taskId = await closeAttempt(tx, id, 'withdrawn', reason);
  if (taskId) await requeueTask(tx, taskId);
}
