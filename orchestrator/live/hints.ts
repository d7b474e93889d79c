import type { Hint } from '../../core/protocol/hint.ts';
import type { Transaction } from '../store/database.ts';

export const HINT_CHANNEL = 'vklab_hint';

/** Tells open pages what to read again, on whichever process, when the transaction commits. */
export async function hint(tx: Transaction, what: Hint): Promise<void> {
  await tx.$executeRaw`SELECT pg_notify(${HINT_CHANNEL}, ${JSON.stringify(what)})`;
}

export async function hintRun(tx: Transaction, runId: string): Promise<void> {
  const run = await tx.run.findUnique({ where: { id: runId }, select: { repositoryName: true } });
  if (run) await hint(tx, { topic: 'run', repository: run.repositoryName, runId });
}

export async function hintTask(tx: Transaction, taskId: string): Promise<void> {
  const jobs = await tx.$queryRaw<{ repository: string; runId: string; jobId: string }[]>`
    SELECT "repositoryName" AS repository, "runId", "jobId"
    FROM "Task" JOIN "Job" ON "Job".id = "jobId" JOIN "Run" ON "Run".id = "runId"
    WHERE "Task".id = ${taskId}`;
  for (const job of jobs) await hint(tx, { topic: 'job', ...job });
}
