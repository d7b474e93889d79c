import { type JobResult, unjudged } from '../../core/protocol/result.ts';
import { afterFailure } from '../health/failed-attempts.ts';
import type { Lab } from '../lab.ts';
import { closeAttempt, FAILURES, MAX_ATTEMPTS } from '../runs/attempts.ts';
import { giveUpTask } from '../runs/finish-task.ts';
import { lockTask, markTaskJudging, requeueTask } from '../runs/task-state.ts';
import { databaseTime, type Transaction } from '../store/database.ts';
import type { Ending } from '../store/generated/client.ts';
import { lockAttempt } from '../store/transaction-locks.ts';

/** Ends an attempt and moves its task on. One that has already ended stays as it is. */
export async function endAttempt(
  lab: Lab,
  tx: Transaction,
  id: string,
  ending: Ending,
  reason: string | null,
): Promise<void> {
  const taskId = await closeAttempt(tx, id, ending, reason);
  if (!taskId) return;
  if (ending === 'completed') return markTaskJudging(tx, taskId);
  if (ending === 'built') return requeueTask(tx, taskId);
  const summary = `The lab failed at this job ${MAX_ATTEMPTS} times. The last time: ${reason}`;
  await retryOrFinish(lab, tx, taskId, unjudged(summary));
}

/** Queues a locked task again, or gives it up with `result` when its attempts are used up. */
export async function retryOrFinish(
  lab: Lab,
  tx: Transaction,
  taskId: string,
  result: JobResult,
): Promise<void> {
  const where = { taskId, ending: { in: FAILURES }, isAside: false };
  const failures = await tx.attempt.count({ where });
  if (await afterFailure(lab, tx, taskId, failures < MAX_ATTEMPTS)) return;
  if (failures >= MAX_ATTEMPTS) await giveUpTask(lab, tx, taskId, result);
  else await requeueTask(tx, taskId);
}

/** The expiry step: takes a task from an agent that has gone silent. */
export async function expireLease(lab: Lab, id: string): Promise<void> {
  const expired = await lab.db.$transaction(async (tx) => {
    const attempt = await tx.attempt.findUnique({ where: { id }, include: { agent: true } });
    if (!attempt) return false;
    await lockTask(tx, attempt.taskId);
    // A heartbeat may have come since the hint was sent.
    await lockAttempt(tx, id);
    const overdue = { id, ending: null, expiresAt: { lte: await databaseTime(tx) } };
    if (!(await tx.attempt.count({ where: overdue }))) return false;
    await endAttempt(lab, tx, id, 'lost', `Agent ${attempt.agent.name} went silent.`);
    return true;
  });
  if (!expired) return;
  lab.log.warn({ leaseId: id }, 'A lease expired');
  lab.send('dispatch');
}
