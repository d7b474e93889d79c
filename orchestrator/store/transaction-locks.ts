import type { Transaction } from './database.ts';
import { RUN_HINT } from './live-updates.ts';

// A transaction that needs several of these locks takes them in this order: host, agent, run,
// attempt, builds.

/** Guards which of a repository's nights are due, and which one runs. It is taken alone. */
export async function lockRepository(tx: Transaction, name: string): Promise<void> {
  await tx.$executeRaw`SELECT FROM "Repository" WHERE name = ${name} FOR NO KEY UPDATE`;
}

/** Guards which lease an agent holds. */
export async function lockAgent(tx: Transaction, id: string): Promise<void> {
  await tx.$executeRaw`SELECT FROM "Agent" WHERE id = ${id} FOR NO KEY UPDATE`;
}

/**
 * Guards the states of a run, its jobs and its tasks. It also tells open pages to read the run
 * again.
 */
export async function lockRun(tx: Transaction, id: string): Promise<void> {
  await tx.$executeRaw`SELECT ${RUN_HINT} FROM "Run" WHERE id = ${id} FOR NO KEY UPDATE`;
}

/** The same for the run of a task, if the task exists. */
export async function lockRunOf(tx: Transaction, taskId: string): Promise<void> {
  await tx.$executeRaw`
    SELECT ${RUN_HINT} FROM "Run"
    WHERE id = (SELECT "runId" FROM "Job" j JOIN "Task" t ON j.id = "jobId" WHERE t.id = ${taskId})
    FOR NO KEY UPDATE`;
}

/** Keeps an attempt from ending while an upload is recorded. */
export async function lockAttempt(tx: Transaction, id: string): Promise<void> {
  await tx.$executeRaw`SELECT FROM "Attempt" WHERE id = ${id} FOR NO KEY UPDATE`;
}

/** Guards which tasks run side by side. A host has no row of its own to lock. */
export async function lockHost(tx: Transaction, key: string): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`host ${key}`}, 0))`;
}

/** Guards a repository's history, whose cases are numbered across its tracks. It is taken last. */
export async function lockHistory(tx: Transaction, repositoryName: string): Promise<void> {
  const key = `history ${repositoryName}`;
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${key}, 0))`;
}

/** Guards who is a builder and which builds are under way, so that no tree is ordered twice. */
export async function lockBuilds(tx: Transaction): Promise<void> {
  await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended('builds', 0))`;
}
