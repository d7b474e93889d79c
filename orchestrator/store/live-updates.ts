import type { ChangeHint } from '../../core/protocol/live-updates.ts';
import type { Transaction } from './database.ts';
import { Prisma } from './generated/client.ts';

export const HINT_CHANNEL = 'vklab_hint';

/** Tells open pages what to read again, on whichever process, when the transaction commits. */
export async function hint(tx: Transaction, what: ChangeHint): Promise<void> {
  await tx.$executeRaw`SELECT pg_notify(${HINT_CHANNEL}, ${JSON.stringify(what)})`;
}

/** The same as a column of a query of "Run", which spares a query of its own. */
export const RUN_HINT = Prisma.sql`
  pg_notify(${HINT_CHANNEL},
    json_build_object('topic', 'run', 'repository', "repositoryName", 'runId', id)::text)`;

/** For the task that an expression names. As a subquery it can be part of another statement. */
export function taskHint(taskId: string | Prisma.Sql): Prisma.Sql {
  return Prisma.sql`
    SELECT pg_notify(${HINT_CHANNEL}, json_build_object(
      'topic', 'job', 'repository', "repositoryName", 'runId', "runId", 'jobId', "jobId")::text)
    FROM "Task" JOIN "Job" ON "Job".id = "jobId" JOIN "Run" ON "Run".id = "runId"
    WHERE "Task".id = ${taskId}`;
}

export async function hintTask(tx: Transaction, taskId: string): Promise<void> {
  await tx.$executeRaw(taskHint(taskId));
}
