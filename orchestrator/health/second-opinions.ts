import type { JobSpec } from '../../core/engine/suite.ts';
import { retrialOfCases } from '../../core/health/retrials.ts';
import {
  answerTo,
  type PeerQuestion,
  questionOn,
  questionSchema,
} from '../../core/health/second-opinions.ts';
import type { JobResult } from '../../core/protocol/result.ts';
import { checksCases } from '../../core/suites/registry.ts';
import type { Evidence } from '../../core/suites/schemas.ts';
import { count } from '../../core/text-format.ts';
import { isQuarantined } from '../fleet/device-health.ts';
import type { Lab } from '../lab.ts';
import { type KnownResultKey, knownResultTarget, saveKnownResult } from '../runs/known-results.ts';
import { hasPeer } from '../runs/queued-tasks.ts';
import { requeueTask } from '../runs/task-state.ts';
import type { Transaction } from '../store/database.ts';
import type { Attempt, Inquiry } from '../store/generated/client.ts';
import { WITHDRAWN } from './quarantine.ts';
import { addStrike, strikeForFaults, wasOverruled } from './strikes.ts';
import {
  acceptFirstAttempt,
  avoidDevice,
  endInquiry,
  firstAttemptOf,
  type JobOfTask,
  jobOfTask,
  nameOfAgent,
  setInquiry,
} from './task-inquiries.ts';

const CONFIRMED = 'A second device of this class';

const UNCONFIRMED =
  'It showed a regression that no peer confirmed, and has lately failed cases that a peer passed.';

/** Whether a completed attempt's result counts now. If not, its locked task is queued again. */
export async function acceptOrRequeue(
  tx: Transaction,
  attempt: Attempt,
  { spec, result }: { spec: JobSpec; result: JobResult },
): Promise<boolean> {
  if (await isQuarantined(tx, attempt)) {
    await discardAttempt(tx, attempt, WITHDRAWN);
    return false;
  }
  if (attempt.secondOpinion === null && questionOn(spec, result, [])) {
    const question = questionOn(spec, result, await sharedFailures(tx, attempt.taskId));
    if (question && (await hasPeer(tx, attempt))) {
      await setInquiry(tx, attempt.taskId, 'opinion', { spec: question.spec, content: question });
      await avoidDevice(tx, attempt);
      return false;
    }
  }
  const isLoneRed =
    result.verdict === 'regression' &&
    !attempt.secondOpinion?.startsWith(CONFIRMED) &&
    questionOn(spec, result, []) !== null;
  if (isLoneRed && (await wasOverruled(tx, attempt))) {
    await avoidDevice(tx, attempt);
    await discardAttempt(tx, attempt, UNCONFIRMED);
    return false;
  }
  await strikeForFaults(tx, attempt);
  return true;
}

/**
 * Discards all of an attempt, since a faulty device may have got any case wrong. The task runs
 * again.
 */
async function discardAttempt(
  tx: Transaction,
  { id, taskId }: Attempt,
  reason: string,
): Promise<void> {
  await tx.attempt.update({ where: { id }, data: { ending: 'withdrawn', reason } });
  await endInquiry(tx, taskId, 'queued');
}

/** Acts on the evidence of a peer's attempt. Its task is locked. */
export async function judgeSecondOpinion(
  lab: Lab,
  tx: Transaction,
  { taskId, content }: Inquiry,
  peer: Attempt,
  evidence: Evidence[],
): Promise<void> {
  const question = questionSchema.parse(content);
  const { result, labFault } = lab.judge(question.spec, evidence);
  const isVoid = labFault || (await isQuarantined(tx, peer));
  const answer = isVoid ? null : answerTo(question, result, evidence);
  const name = await nameOfAgent(tx, peer);
  const reason = `It was asked for a second opinion. ${result.reason}`;
  await tx.attempt.update({ where: { id: peer.id }, data: { reason } });
  if (!answer) {
    await avoidDevice(tx, peer);
    if (!(await hasPeer(tx, peer))) return acceptFirstAttempt(tx, taskId);
    await requeueTask(tx, taskId);
  } else if (answer.agrees) {
    if (question.about === 'pre-existing') await rememberShared(tx, taskId, question.cases);
    const what = question.about === 'regression' ? 'the regression' : 'the pre-existing failures';
    await acceptFirstAttempt(tx, taskId, `${CONFIRMED}, on ${name}, shows ${what} too.`);
  } else {
    const first = await firstAttemptOf(tx, taskId);
    const disagreement = describeDisagreement(question, answer.unseen, name);
    await addStrike(tx, first, disagreement, retrialOfCases(question, answer.unseen));
    await discardAttempt(tx, first, disagreement);
  }
}

function describeDisagreement({ spec }: PeerQuestion, unseen: string[], peer: string): string {
  const what = unseen.length > 0 ? count(unseen.length, 'case') : 'a task';
  return !checksCases(spec)
    ? `It found ${what} slower that its peer on ${peer} did not.`
    : `It failed ${what} that its peer on ${peer} passed.`;
}

function knownResultKeyOf({ run, target, suite, lineage }: JobOfTask): KnownResultKey {
  return {
    repositoryName: run.repositoryName,
    target: knownResultTarget(target, suite),
    lineage: lineage ?? '',
  };
}

/**
 * The failures that two devices of the class have shown. A case that base has since passed is left
 * out.
 */
async function sharedFailures(tx: Transaction, taskId: string): Promise<string[]> {
  const known = await tx.knownResult.findFirst({
    where: knownResultKeyOf(await jobOfTask(tx, taskId)),
  });
  const stillFailing = new Set(known?.recheckOnBase);
  return known?.sharedFailures.filter((name) => stillFailing.has(name)) ?? [];
}

async function rememberShared(tx: Transaction, taskId: string, cases: string[]): Promise<void> {
  const job = await jobOfTask(tx, taskId);
  // Untrusted code could make any case look like a failure of the whole class.
  if (job.run.trust !== 'trusted') return;
  const key = knownResultKeyOf(job);
  const known = await tx.knownResult.findFirst({ where: key });
  const all = new Set([...(known?.sharedFailures ?? []), ...cases]);
  await saveKnownResult(tx, key, { sharedFailures: [...all] });
}
