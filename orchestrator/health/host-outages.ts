import type { AgentProfile } from '../../core/api/lease.ts';
import { isMidBatch } from '../../core/health/host-crash-search.ts';
import { placeOf } from '../../core/planning/placement.ts';
import { enrolledAgents } from '../fleet/agents.ts';
import type { Lab } from '../lab.ts';
import { lockTask } from '../runs/task-state.ts';
import { databaseTime, later, type Transaction } from '../store/database.ts';
import { loadEvidence } from '../store/evidence.ts';
import type { Attempt, Inquiry } from '../store/generated/client.ts';
import { wake } from '../store/wakeups.ts';
import { type Absence, endUnexplained, onReboot } from './host-crash-search.ts';
import {
  endInquiry,
  latestAttemptOf,
  nameOfAgent,
  OPEN_INQUIRY,
  setInquiry,
} from './task-inquiries.ts';

/** How long to wait for a host to reboot. The tasks of its class wait too, so this is short. */
const REBOOT_SECONDS = 300;

export async function endedMidBatch(tx: Transaction, { id }: Attempt): Promise<boolean> {
  return isMidBatch(await loadEvidence(tx, id, ({ type }) => type !== 'listing'));
}

/**
 * Holds back the locked task of an attempt that broke off in a batch, until it is known whether its
 * host went down. A peer that took it now might go down too.
 */
export async function awaitHost(
  tx: Transaction,
  attempt: Attempt,
  search: Inquiry | null,
): Promise<boolean> {
  if (attempt.bootId === null || !(await endedMidBatch(tx, attempt))) return false;
  await setInquiry(tx, attempt.taskId, 'absence', { content: search?.content ?? undefined });
  // A new poll from another agent of the host shows at once that it is up.
  for (const { id, host } of await enrolledAgents(tx, { hostKey: attempt.bootId })) {
    if (host.id === attempt.bootId) await wake(tx, id);
  }
  return true;
}

/**
 * Settles the absences that a locked agent's poll explains. A paused agent may be cut off from its
 * host.
 */
export async function settleAbsences(
  lab: Lab,
  tx: Transaction,
  agentId: string,
  profile: AgentProfile,
): Promise<void> {
  if (profile.pause) return;
  const { id: bootId = '' } = profile.host;
  const task = { ...OPEN_INQUIRY.task, attempts: { some: { OR: [{ agentId }, { bootId }] } } };
  const orderBy = { task: { job: { runId: 'asc' } } } as const;
  for (const { taskId } of await tx.inquiry.findMany({
    where: { kind: 'absence', task },
    orderBy,
  })) {
    const absence = await lockAbsence(tx, taskId);
    if (absence?.attempt.bootId === bootId) await treatAsFault(lab, tx, absence);
    else if (absence?.attempt.agentId === agentId) await onReboot(lab, tx, absence, profile);
  }
}

async function lockAbsence(tx: Transaction, taskId: string): Promise<Absence | null> {
  await lockTask(tx, taskId);
  const inquiry = await tx.inquiry.findFirst({
    where: { taskId, kind: 'absence', ...OPEN_INQUIRY },
  });
  return inquiry && { inquiry, attempt: await latestAttemptOf(tx, taskId) };
}

/** The host never went down, so the attempt was an ordinary fault. */
async function treatAsFault(lab: Lab, tx: Transaction, { attempt }: Absence): Promise<void> {
  if (!attempt.isAside) return endInquiry(tx, attempt.taskId, 'queued');
  await endUnexplained(lab, tx, attempt.taskId, 'The search for the case broke off.');
}

/** Ends the wait for a host that stays away, or on which another task's heartbeats go on. */
export async function reviewAbsence(lab: Lab, taskId: string): Promise<void> {
  const { db, settings } = lab;
  await db.$transaction(async (tx) => {
    const absence = await lockAbsence(tx, taskId);
    if (!absence) return;
    const { inquiry, attempt } = absence;
    const expiresAt = { gt: later(inquiry.since, settings.leaseSeconds) };
    // The attempt's own agent may only be failing to reach its host.
    const beside = { bootId: attempt.bootId, agentId: { not: attempt.agentId }, ending: null };
    if (await tx.attempt.count({ where: { ...beside, expiresAt } }))
      return treatAsFault(lab, tx, absence);
    const waitSeconds = Math.min(REBOOT_SECONDS, settings.deviceWaitSeconds);
    if (later(inquiry.since, waitSeconds) <= (await databaseTime(tx)))
      await stopWaiting(lab, tx, attempt);
  });
}

/**
 * The first machine that stays away has most likely lost power or network. A second points to the
 * task.
 */
async function stopWaiting(lab: Lab, tx: Transaction, attempt: Attempt): Promise<void> {
  const { id, taskId, isAside } = attempt;
  const earlier = await tx.attempt.findMany({ where: { taskId, wentDown: true } });
  await tx.attempt.update({ where: { id }, data: { wentDown: true } });
  if (!isAside && earlier.every((it) => placeOf(it) === placeOf(attempt))) {
    return endInquiry(tx, taskId, 'queued');
  }
  const name = await nameOfAgent(tx, attempt);
  await endUnexplained(lab, tx, taskId, `The machine of ${name} has not come back.`);
}
