import { runVerdict } from '../../core/planning/run-verdict.ts';
import { listed } from '../../core/text-format.ts';
import type { Lab } from '../lab.ts';
import { notFound } from '../refusal.ts';
import { databaseTime, type Transaction } from '../store/database.ts';
import type { Job, Prisma, RunState } from '../store/generated/client.ts';
import { storeDigest } from '../store/job-digests.ts';
import { type JobEnding, storeResult } from '../store/results.ts';
import { dropRechecks } from '../store/specs.ts';
import { lockRun } from '../store/transaction-locks.ts';
import {
  rememberDispatches,
  rememberDurations,
  rememberFailures,
  rememberNoise,
} from './known-results.ts';
import { blamedIfConfirmed, partialEndingOf } from './partial-results.ts';
import { cancelTasks } from './task-state.ts';

export const UNFINISHED: RunState[] = ['queued', 'running'];
export const CANCELLABLE: RunState[] = [...UNFINISHED, 'awaitingApproval'];

const CANCELLED = 'The run was cancelled.';

/** Gives a job of a locked run its one result, and the run its verdict if this was the last job. */
export async function finishJob(
  lab: Lab,
  tx: Transaction,
  id: string,
  ending: JobEnding,
): Promise<void> {
  const { verdict, reason } = ending.result;
  // A regression that an attempt confirmed still counts when the lab then fails to finish the job.
  const labFailed =
    verdict === 'unjudged' ||
    (await tx.task.count({ where: { jobId: id, failure: { not: null } } }));
  const partial = labFailed ? await partialEndingOf(lab, tx, id, reason) : null;
  await withdrawTasks(tx, { id }, 'The job needed no more slices.');
  // If every regression is in a completed slice, `ending` holds them all already.
  const partialSaysMore =
    verdict !== 'regression' || partial?.reds.some(({ attempt }) => attempt.ending !== 'completed');
  const final = partial && partialSaysMore ? partial.ending : ending;
  await finishRunIfJudged(tx, await storeEnding(lab, tx, id, final));
}

/** Stores a job's result and all that the lab learns from it. Gives the id of its run. */
async function storeEnding(
  lab: Lab,
  tx: Transaction,
  id: string,
  ending: JobEnding,
): Promise<string> {
  await storeResult(tx, id, ending.result);
  const { verdict, changes } = ending.result;
  if (verdict === 'pass' && changes.length === 0) await dropRechecks(tx, id);
  const job = await tx.job.findUniqueOrThrow({ where: { id }, include: { run: true } });
  if (ending.result.isInapplicable) await leaveToOtherSuites(tx, job);
  await storeDigest(tx, job, ending);
  // Untrusted code can print any result, so other jobs must learn nothing from it.
  if (job.run.trust === 'trusted') {
    // What an old commit fails says nothing of what the next change may fix.
    const failures = job.run.trigger === 'bisection' ? undefined : ending.learnt.recheckOnBase;
    await rememberFailures(tx, job.run.repositoryName, job, failures);
    await rememberDurations(tx, job.run.repositoryName, job, ending.learnt.durations);
    await rememberNoise(tx, job, ending.learnt.noise);
  }
  if (job.run.trigger === 'nightly') {
    await rememberDispatches(tx, job.run.repositoryName, job, ending.learnt.dispatched);
  }
  await lab.hooks.onJobEnded(tx, job, ending);
  return job.runId;
}

/** Makes the job optional, unless its target would then have tested nothing and still not block. */
async function leaveToOtherSuites(
  tx: Transaction,
  { id, runId, target, suite }: Job,
): Promise<void> {
  const others = await tx.job.count({ where: { runId, target, suite: { not: suite } } });
  if (others > 0)
    await tx.job.update({ where: { id }, data: { required: false }, select: { id: true } });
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

/**
 * Stops what is left of a run. Jobs keep their verdicts, and the regressions that they have found
 * so far. The only verdict that a cancelled run can have is `regression`.
 */
export async function cancelRun(lab: Lab, runId: string): Promise<void> {
  await lab.db.$transaction(async (tx) => {
    await lockRun(tx, runId);
    const run = await tx.run.findUnique({ where: { id: runId } });
    if (!run) throw notFound('run', runId);
    if (!CANCELLABLE.includes(run.state)) return;
    const select = { id: true, target: true, suite: true, required: true, verdict: true } as const;
    const jobs = { where: { runId }, select, orderBy: { id: 'asc' } } as const;
    const open = (await tx.job.findMany(jobs)).filter(({ verdict }) => verdict === null);
    for (const { id } of open) {
      const partial = await partialEndingOf(lab, tx, id, CANCELLED);
      if (partial) await storeEnding(lab, tx, id, await blamedIfConfirmed(tx, partial));
    }
    await withdrawTasks(tx, { runId }, CANCELLED);
    const isRed = runVerdict(await tx.job.findMany(jobs)) === 'regression';
    await tx.run.update({
      where: { id: runId },
      data: {
        state: 'cancelled',
        verdict: isRed ? 'regression' : null,
        notes: [...run.notes, cancellationNote(open)],
        finishedAt: await databaseTime(tx),
      },
    });
  });
}

function cancellationNote(open: Pick<Job, 'target' | 'suite'>[]): string {
  if (open.length === 0) return 'The run was cancelled before it had any job.';
  const names = new Set(open.map(({ target, suite }) => `\`${target}\` (${suite})`));
  return `The run was cancelled before the end of ${listed([...names])}.`;
}

async function withdrawTasks(
  tx: Transaction,
  job: Prisma.JobWhereInput,
  reason: string,
): Promise<void> {
  await tx.attempt.updateMany({
    where: { task: { job }, ending: null },
    data: { ending: 'withdrawn', reason, endedAt: await databaseTime(tx) },
  });
  await cancelTasks(tx, job);
}
