import type { JobSpec } from '../../core/engine/suite.ts';
import { type JobResult, jobResultSchema } from '../../core/protocol/result.ts';
import { suiteNamed } from '../../core/suites/registry.ts';
import { type Evidence, jobSpecSchema } from '../../core/suites/schemas.ts';
import { deviceKeyOf, isQuarantined } from '../fleet/device-health.ts';
import type { Lab } from '../lab.ts';
import type { Transaction } from '../store/database.ts';
import { loadEvidence, loadJobEvidence } from '../store/evidence.ts';
import type { Attempt, Task } from '../store/generated/client.ts';
import type { JobEnding } from '../store/results.ts';
import { storable } from '../store/storable-json.ts';
import { hasPeer } from './queued-tasks.ts';
import { updateTasks } from './task-state.ts';

/** An attempt whose evidence shows a regression. */
interface RedAttempt {
  task: Task;
  attempt: Attempt;
  result: JobResult;
}

interface PartialEnding {
  ending: JobEnding;
  reds: RedAttempt[];
}

/**
 * The ending of a locked run's job that can't run to its end, if it has found a regression by now.
 * `why` says what stops it, for the tasks that have no failure of their own.
 */
export async function partialEndingOf(
  lab: Lab,
  tx: Transaction,
  jobId: string,
  why: string,
): Promise<PartialEnding | null> {
  const tasks = await tx.task.findMany({ where: { jobId }, orderBy: { slice: 'asc' } });
  const unfinished = tasks.filter(({ state, failure }) => state !== 'done' || failure !== null);
  if (unfinished.length === 0) return null;
  const job = await tx.job.findUniqueOrThrow({ where: { id: jobId }, select: { spec: true } });
  const spec = jobSpecSchema.parse(job.spec);
  // Timings are judged only at their end, as each further look is a chance of a false alarm.
  if (!suiteNamed(spec.suite).givesEarlyVerdict) return null;
  const reds: RedAttempt[] = [];
  for (const task of tasks) reds.push(...(await redAttemptOf(lab, tx, spec, task)));
  if (reds.length === 0) return null;

  const kept = { id: { in: reds.map(({ attempt }) => attempt.id) } };
  await tx.attempt.updateMany({ where: kept, data: { isKept: true } });
  const evidence = await loadJobEvidence(tx, jobId);
  const result = regressionIn(lab, spec, evidence) ?? reds[0]?.result;
  if (!result) return null;
  // With a failure on record, a night does not take this job for the next one's baseline.
  const stopped = { id: { in: unfinished.map(({ id }) => id) }, failure: null };
  await updateTasks(tx, stopped, { failure: storable(why) });
  const causes = new Set(unfinished.map(({ failure }) => failure ?? why));
  result.notes.push(`The job did not run to its end. ${[...causes].join(' ')}`);
  return { ending: { result, evidence, learnt: {} }, reds };
}

/** A task's latest attempt that shows a regression. Those before a completed one don't count. */
async function redAttemptOf(
  lab: Lab,
  tx: Transaction,
  spec: JobSpec,
  task: Task,
): Promise<RedAttempt[]> {
  const attempts = await tx.attempt.findMany({
    where: { taskId: task.id, isAside: false, evidenceBytes: { gt: 0 } },
    orderBy: { fence: 'desc' },
  });
  for (const attempt of attempts) {
    if (await isVoid(tx, task, attempt)) continue;
    const result = regressionIn(lab, spec, await loadEvidence(tx, attempt.id));
    if (result) return [{ task, attempt, result }];
    if (attempt.ending === 'completed') break;
  }
  return [];
}

/**
 * The lab has since found fault with the device, or took the task back before any early verdict.
 */
async function isVoid(tx: Transaction, { jobId }: Task, attempt: Attempt): Promise<boolean> {
  if (attempt.ending === 'withdrawn' && attempt.earlyResult === null) return true;
  const strikes = await tx.strike.count({ where: { jobId, ...deviceKeyOf(attempt) } });
  return strikes > 0 || isQuarantined(tx, attempt);
}

function regressionIn(lab: Lab, spec: JobSpec, evidence: Evidence[]): JobResult | null {
  try {
    const result = jobResultSchema.parse(storable(lab.judge(spec, evidence).result));
    return result.verdict === 'regression' ? result : null;
  } catch {
    // Evidence that can't be judged or stored must not keep its job from ending.
    return null;
  }
}

/** A red that a peer could still have been asked about is shown, and not blamed on the change. */
export async function blamedIfConfirmed(
  tx: Transaction,
  { ending, reds }: PartialEnding,
): Promise<JobEnding> {
  for (const { task, attempt, result } of reds) {
    const wasAccepted = attempt.ending === 'completed' && task.state === 'done';
    const wasReported = attempt.earlyResult !== null || attempt.secondOpinion !== null;
    // No device has a part in a failed build.
    if (wasAccepted || wasReported || result.device === null) return ending;
    if (!(await hasPeer(tx, attempt))) return ending;
  }
  const reason = `${ending.result.reason} It was cancelled before a second device could repeat that.`;
  return { ...ending, result: { ...ending.result, verdict: 'unjudged', reason } };
}
