import { STRIKE_DAYS, showsLostDevice } from '../../core/health/quarantine.ts';
import type { PeerQuestion } from '../../core/health/second-opinions.ts';
import { placeOf } from '../../core/planning/placement.ts';
import { sideSchema } from '../../core/protocol/job.ts';
import type { Evidence } from '../../core/suites/schemas.ts';
import { deviceKeyOf, requestCheck } from '../fleet/device-health.ts';
import { databaseTime, later, type Transaction } from '../store/database.ts';
import { type Attempt, Prisma } from '../store/generated/client.ts';
import { storable } from '../store/storable-json.ts';
import { jobOfTask } from './task-inquiries.ts';

/**
 * Counts an attempt against its device. Untrusted runs don't count, as they could fake any fault.
 */
export async function addStrike(
  tx: Transaction,
  attempt: Attempt,
  reason: string,
  retrial?: PeerQuestion,
): Promise<void> {
  const { id: jobId, run } = await jobOfTask(tx, attempt.taskId);
  if (run.trust !== 'trusted') return;
  const { tree } = sideSchema.parse(run.head);
  await tx.strike.create({
    data: { ...deviceKeyOf(attempt), jobId, tree, reason, retrial: retrial && storable(retrial) },
  });
}

export function recentStrikes(now: Date): Prisma.StrikeWhereInput {
  return { at: { gt: later(now, -STRIKE_DAYS * 86_400) } };
}

/**
 * Whether a peer has lately passed what this device failed, so that its regressions need a peer.
 */
export async function wasOverruled(tx: Transaction, attempt: Attempt): Promise<boolean> {
  const lately = recentStrikes(await databaseTime(tx));
  const where = { ...deviceKeyOf(attempt), ...lately, retrial: { not: Prisma.DbNull } };
  return (await tx.strike.count({ where })) > 0;
}

/**
 * Looks at evidence as it arrives, since the agent asks for its next task before this is judged.
 */
export async function noticeLostDevice(
  tx: Transaction,
  attempt: Pick<Attempt, 'id' | 'agentId' | 'deviceId' | 'lostDevice'>,
  evidence: Evidence[],
): Promise<void> {
  if (attempt.lostDevice || !evidence.some(showsLostDevice)) return;
  await tx.attempt.update({ where: { id: attempt.id }, data: { lostDevice: true } });
  await requestCheck(tx, attempt);
}

/** A device that died in a task is to blame only once another has got through the same task. */
export async function strikeForFaults(tx: Transaction, completed: Attempt): Promise<void> {
  if (completed.lostDevice) return;
  const faults = await tx.attempt.findMany({
    where: { taskId: completed.taskId, ending: 'fault', lostDevice: true, isAside: false },
  });
  for (const fault of faults.filter((it) => placeOf(it) !== placeOf(completed))) {
    await addStrike(tx, fault, 'It stopped computing in a task that a peer then finished.');
  }
}
