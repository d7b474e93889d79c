import { placeOf } from '../../core/planning/placement.ts';
import { requestCheck } from '../fleet/device-health.ts';
import type { Lab } from '../lab.ts';
import type { Transaction } from '../store/database.ts';
import type { Attempt } from '../store/generated/client.ts';
import { endUnexplained } from './fatal-case-search.ts';
import { awaitHost, brokeOffInBatch } from './host-outages.ts';
import { acceptFirstAttempt, avoid, latestAttemptOf } from './task-inquiries.ts';

const PEERS_LOST = 'Two machines were lost in these cases, so no more were asked.';

/** Takes note if the lab let a locked task's attempt down. True if that has decided what is next. */
export async function afterFailure(
  lab: Lab,
  tx: Transaction,
  taskId: string,
  hasAttemptsLeft: boolean,
): Promise<boolean> {
  const attempt = await latestAttemptOf(tx, taskId);
  if (attempt.ending !== 'fault' && attempt.ending !== 'lost') return false;
  // A lost device was called when its evidence came, and may have passed that check by now.
  if (!attempt.lostDevice) await requestCheck(tx, attempt);
  const inquiry = await tx.inquiry.findUnique({ where: { taskId } });
  if (inquiry?.kind === 'opinion') {
    // A lease that only builds for a peer is not kept off by this, and must not fail for ever.
    const avoided = { id: taskId, avoid: { has: placeOf(attempt) } };
    if (await tx.task.count({ where: avoided })) {
      await acceptFirstAttempt(tx, taskId);
      return true;
    }
    if (await isSecondPeerLost(tx, attempt)) {
      await acceptFirstAttempt(tx, taskId, PEERS_LOST);
      return true;
    }
    await avoid(tx, attempt);
  }
  if (inquiry?.kind !== 'search')
    return !inquiry && hasAttemptsLeft && awaitHost(tx, attempt, null);
  if (!(await awaitHost(tx, attempt, inquiry))) {
    await endUnexplained(lab, tx, taskId, `The search for the case broke off. ${attempt.reason}`);
  }
  return true;
}

/** What one device survives may take down its peers, and must not go round all of them. */
async function isSecondPeerLost(tx: Transaction, peer: Attempt): Promise<boolean> {
  if (!(await brokeOffInBatch(tx, peer))) return false;
  const { id, taskId } = peer;
  await tx.attempt.update({ where: { id }, data: { wentDown: true } });
  const lost = await tx.attempt.findMany({ where: { taskId, isAside: true, wentDown: true } });
  return lost.some((it) => placeOf(it) !== placeOf(peer));
}
