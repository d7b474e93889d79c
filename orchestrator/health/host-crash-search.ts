import type { AgentProfile } from '../../core/api/lease.ts';
import { opOf } from '../../core/cases/case.ts';
import {
  advanceSearch,
  type HostCrashSearch,
  type HostCrashSearchStep,
  searchAmong,
  searchSchema,
  specOfSearch,
  suspectsIn,
} from '../../core/health/host-crash-search.ts';
import { placeOf } from '../../core/planning/placement.ts';
import { RISKS_REBOOTS } from '../../core/protocol/health.ts';
import { unjudged } from '../../core/protocol/result.ts';
import { checksCases } from '../../core/suites/registry.ts';
import { type Evidence, jobSpecSchema } from '../../core/suites/schemas.ts';
import { count } from '../../core/text-format.ts';
import type { Lab } from '../lab.ts';
import { finishJob } from '../runs/finish.ts';
import { updateTasks } from '../runs/task-state.ts';
import type { Transaction } from '../store/database.ts';
import { loadEvidence } from '../store/evidence.ts';
import type { Attempt, Inquiry } from '../store/generated/client.ts';
import { skipCase, skipIfRepeated } from './class-skips.ts';
import { addStrike } from './strikes.ts';
import {
  endInquiry,
  jobOfTask,
  latestAttemptOf,
  nameOfAgent,
  setInquiry,
} from './task-inquiries.ts';

/** A task that waits to learn whether its host went down. */
export interface Absence {
  inquiry: Inquiry;
  /** The one that broke off. */
  attempt: Attempt;
}

/** Goes on with a locked task whose host has rebooted since its attempt broke off. */
export async function onReboot(
  lab: Lab,
  tx: Transaction,
  { inquiry, attempt }: Absence,
  { abilities }: AgentProfile,
): Promise<void> {
  const { id, taskId } = attempt;
  const suspects = suspectsIn(await loadEvidence(tx, id));
  if (!suspects) return endInquiry(tx, taskId, 'queued');
  const { side, cases } = suspects;
  const reason = `The machine went down in a batch of ${count(cases.length, 'case')} of ${side}.`;
  const suspectOps = [...new Set(cases.map(opOf))];
  await tx.attempt.update({ where: { id }, data: { wentDown: true, reason, suspectOps } });

  const { run } = await jobOfTask(tx, taskId);
  if (run.trust !== 'trusted') {
    return endUnexplained(lab, tx, taskId, 'Untrusted code is not given a second chance to do so.');
  }
  if (!abilities.includes(RISKS_REBOOTS)) {
    return endUnexplained(
      lab,
      tx,
      taskId,
      "Its owner allows no reboots, so the case can't be found.",
    );
  }
  const search = inquiry.content && searchSchema.parse(inquiry.content);
  await takeSearchStep(
    lab,
    tx,
    attempt,
    search ? advanceSearch(search, true) : { search: searchAmong(suspects) },
  );
}

/** Acts on a search's attempt that its machine survived. Its task is locked. */
export async function judgeSearchAttempt(
  lab: Lab,
  tx: Transaction,
  { taskId, spec, content }: Inquiry,
  attempt: Attempt,
  evidence: Evidence[],
): Promise<void> {
  const { result, labFault } = lab.judge(jobSpecSchema.parse(spec), evidence);
  if (labFault || result.device === null) {
    return endUnexplained(lab, tx, taskId, `The search for the case broke off. ${result.reason}`);
  }
  const reason = 'It ran some of the suspects, and the machine stayed up.';
  await tx.attempt.update({ where: { id: attempt.id }, data: { reason } });
  await takeSearchStep(lab, tx, attempt, advanceSearch(searchSchema.parse(content), false));
}

async function takeSearchStep(
  lab: Lab,
  tx: Transaction,
  attempt: Attempt,
  progress: HostCrashSearchStep,
): Promise<void> {
  if ('search' in progress) return continueSearch(tx, attempt, progress.search);
  const { taskId } = attempt;
  const { culprit, onlyOnHead } = progress;
  await endInquiry(tx, taskId, 'queued');
  if (culprit === null) {
    // The task stays on this device, since it may take its machine down only as a whole.
    await addStrike(tx, attempt, 'Its machine went down in cases that it survived afterwards.');
    await skipIfRepeated(tx, taskId);
    return;
  }
  // The case is found, so the other ops of its batch are no longer suspects.
  await tx.attempt.updateMany({ where: { taskId }, data: { suspectOps: [] } });
  const job = await jobOfTask(tx, taskId);
  const spec = jobSpecSchema.parse(job.spec);
  // A skip blames a tree, so it would also fail runs of this tree that don't set head's variables.
  if (onlyOnHead && spec.base.tree === spec.head.tree) {
    return endUnexplained(
      lab,
      tx,
      taskId,
      `It was \`${culprit}\`, and only with head's variables.`,
    );
  }
  const isToBlame = onlyOnHead && checksCases(spec) && !spec.policy.testsOnly;
  const reason = `\`${culprit}\` took down the machine of ${await nameOfAgent(tx, attempt)}`;
  await skipCase(tx, job, { ops: culprit, reason, blamedTree: isToBlame ? spec.head.tree : null });
  // There may be another such case, and the skip moves cases between slices, so all stay on this
  // device.
  await updateTasks(tx, { jobId: job.id, only: null }, { only: placeOf(attempt) });
}

async function continueSearch(
  tx: Transaction,
  attempt: Attempt,
  search: HostCrashSearch,
): Promise<void> {
  const { taskId } = attempt;
  const job = await jobOfTask(tx, taskId);
  const spec = specOfSearch(jobSpecSchema.parse(job.spec), search);
  await setInquiry(tx, taskId, 'search', { spec, content: search });
  await updateTasks(tx, { id: taskId }, { only: placeOf(attempt) });
}

/** Ends all that a locked run has left on the class, since any of it might take down a peer. */
export async function endUnexplained(
  lab: Lab,
  tx: Transaction,
  taskId: string,
  why: string,
): Promise<void> {
  const name = await nameOfAgent(tx, await latestAttemptOf(tx, taskId));
  const result = unjudged(
    `The machine of ${name} went down in the middle of the cases, so they were kept off the rest of its class. ${why}`,
  );
  await skipIfRepeated(tx, taskId);
  const { runId, class: className } = await jobOfTask(tx, taskId);
  const where = { runId, class: className, verdict: null };
  for (const { id } of await tx.job.findMany({ where, select: { id: true } })) {
    await finishJob(lab, tx, id, { result, evidence: [], learnt: {} });
  }
}
