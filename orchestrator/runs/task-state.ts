import type { Transaction } from '../store/database.ts';
import type { Prisma, Task } from '../store/generated/client.ts';
import { lockRunOf } from '../store/transaction-locks.ts';

// Only this file updates tasks. A task goes from `queued` through `leased` and `judging` to `done`,
// and may be queued again or `cancelled` on the way. Each transition needs the lock of its run.

/** Locks a task's run, and gives the task as it then is. Planning may have removed it. */
export async function lockTask(tx: Transaction, id: string): Promise<Task | null> {
  await lockRunOf(tx, id);
  return tx.task.findUnique({ where: { id } });
}

/** An agent has the task, under a new fencing token. */
export async function markTaskLeased(tx: Transaction, id: string, fence: number): Promise<void> {
  const data = { state: 'leased', fence, strandedSince: null, awaitsBuild: null } as const;
  await tx.task.update({ where: { id }, data });
}

/** The task has a completed attempt, which the judging step will find. */
export async function markTaskJudging(tx: Transaction, id: string): Promise<void> {
  await tx.task.update({ where: { id }, data: { state: 'judging', strandedSince: null } });
}

/** The task needs another attempt. Its wait for a device starts from zero. */
export async function requeueTask(tx: Transaction, id: string): Promise<void> {
  await tx.task.update({ where: { id }, data: { state: 'queued', strandedSince: null } });
}

export function markTaskDone(tx: Transaction, id: string): Promise<Task> {
  return tx.task.update({ where: { id }, data: { state: 'done' } });
}

/** These tasks run again on any device of their class, even those that were done. */
export async function restartTasks(tx: Transaction, where: Prisma.TaskWhereInput): Promise<void> {
  await tx.task.updateMany({ where, data: { state: 'queued', avoid: [] } });
}

/** Cancels the tasks of these jobs that are not done. */
export async function cancelTasks(tx: Transaction, job: Prisma.JobWhereInput): Promise<void> {
  const where = { job, state: { not: 'done' } } as const;
  await tx.task.updateMany({ where, data: { state: 'cancelled' } });
}

/** Changes anything of these tasks but their state. */
export async function updateTasks(
  db: Transaction,
  where: Prisma.TaskWhereInput,
  data: Prisma.TaskUpdateManyMutationInput & { state?: never },
): Promise<void> {
  await db.task.updateMany({ where, data });
}
