import { placeOf } from '../../core/planning/placement.ts';
import { requestCheck } from '../fleet/device-health.ts';
import type { Lab } from '../lab.ts';
import type { Transaction } from '../store/database.ts';
import type { Attempt } from '../store/generated/client.ts';
import { endUnexplained } from './host-crash-search.ts';
import { awaitHost, endedMidBatch } from './host-outages.ts';
import { acceptFirstAttempt, avoidDevice, latestAttemptOf } from './task-inquiries.ts';

const PEERS_LOST = 'Two machines were lost in these cases, so no more were asked.';

/**
 * Reacts if a locked task's latest attempt was lost or faulty. True if that decides what the task
 * does next.
 */
export async function afterFailure(
  lab: Lab,
  tx: Transaction,
  taskId: string,
  hasAttemptsLeft: boolean,
): Promise<boolean> {
  const attempt = await latestAttemptOf(tx, taskId);
  if (attempt.ending !== 'fault' && attempt.ending !== 'lost') return false;
  // For a lost device the check was requested when the evidence came, and may have passed by now.
  if (!attempt.lostDevice) await requestCheck(tx, attempt);
  const inquiry = await tx.inquiry.findUnique({ where: { taskId } });
  if (inquiry?.kind === 'opinion') {
    // `avoid` does not stop a lease that only builds for a peer, which could fail again forever.
    const avoided = { id: taskId, avoid: { has: placeOf(attempt) } };
    if (await tx.task.count({ where: avoided })) {
      await acceptFirstAttempt(tx, taskId);
      return true;
    }
    if (await isSecondPeerLost(tx, attempt)) {
      await acceptFirstAttempt(tx, taskId, PEERS_LOST);
      return true;
    }
    await avoidDevice(tx, attempt);
  }
  if (inquiry?.kind !== 'search')
    return !inquiry && hasAttemptsLeft && awaitHost(tx, attempt, null);
  if (!(await awaitHost(tx, attempt, inquiry))) {
    await endUnexplained(lab, tx, taskId, `The search for the case broke off. ${attempt.reason}`);
  }
  return true;
}

/** Cases that one device survives may crash its peers' hosts, so at most two peers are risked. */
async function isSecondPeerLost(tx: Transaction, peer: Attempt): Promise<boolean> {
  if (!(await endedMidBatch(tx, peer))) return false;
  const { id, taskId } = peer;
  await tx.attempt.update({ where: { id }, data: { wentDown: true } });
  const lost = await tx.attempt.findMany({ where: { taskId, isAside: true, wentDown: true } });
  return lost.some((it) => placeOf(it) !== placeOf(peer));
}
