import type { LeaseEnd } from '../../core/api/lease.ts';
import { NO_DEVICE } from '../../core/protocol/build.ts';
import type { Progress } from '../../core/protocol/job.ts';
import { markSeen } from '../fleet/agents.ts';
import type { Lab } from '../lab.ts';
import { notFound, RequestRefusal } from '../refusal.ts';
import type { Transaction } from '../store/database.ts';
import { hasAllEvidence } from '../store/evidence.ts';
import { type Attempt, Prisma } from '../store/generated/client.ts';
import { taskHint } from '../store/live-updates.ts';
import { wake } from '../store/wakeups.ts';
import { endAttempt } from './end-attempt.ts';

/** The lease that an agent's request says it holds. */
export interface LeaseClaim {
  agentId: string;
  leaseId: string;
  fence: number;
}

const HELD_COLUMNS = [
  'id',
  'taskId',
  'agentId',
  'deviceId',
  'fence',
  'ending',
  'reason',
  'supply',
  'evidenceBytes',
  'lostDevice',
  'logBytes',
  'nextLogChunk',
] as const;

/** What an agent's calls need to know of its attempt. */
export type HeldAttempt = Pick<Attempt, (typeof HELD_COLUMNS)[number]>;

async function claimedAttempt(
  tx: Transaction,
  claim: LeaseClaim,
  locking = Prisma.empty,
): Promise<HeldAttempt> {
  const columns = Prisma.raw(HELD_COLUMNS.map((name) => `"${name}"`).join());
  const [attempt] = await tx.$queryRaw<HeldAttempt[]>`
    SELECT ${columns} FROM "Attempt" WHERE id = ${claim.leaseId} ${locking}`;
  if (!attempt) throw notFound('lease', claim.leaseId);
  if (attempt.agentId !== claim.agentId)
    throw new RequestRefusal(403, "This is another agent's lease.");
  if (attempt.fence !== claim.fence)
    throw new RequestRefusal(409, "This is not the lease's fence.");
  return attempt;
}

function leaseIsOver({ reason }: HeldAttempt): RequestRefusal {
  return new RequestRefusal(409, `The lease is over. ${reason ?? 'The task has moved on.'}`);
}

/** Does some work for an open lease, which can't end in the meantime. */
export function whileHeld<T>(
  { db }: Lab,
  claim: LeaseClaim,
  work: (tx: Transaction, attempt: HeldAttempt) => Promise<T>,
): Promise<T> {
  return db.$transaction(async (tx) => {
    const attempt = await claimedAttempt(tx, claim, Prisma.raw('FOR NO KEY UPDATE'));
    if (attempt.ending) throw leaseIsOver(attempt);
    return work(tx, attempt);
  });
}

export async function renewLease(lab: Lab, claim: LeaseClaim, progress: Progress): Promise<void> {
  await markSeen(lab.db, claim.agentId);
  // Each busy device beats every second, so this takes no transaction.
  const renewed = await lab.db.$executeRaw`
    UPDATE "Attempt" SET progress = ${JSON.stringify(progress)}::jsonb,
      "expiresAt" = clock_timestamp() + make_interval(secs => ${lab.settings.leaseSeconds})
    WHERE id = ${claim.leaseId} AND "agentId" = ${claim.agentId} AND fence = ${claim.fence}::numeric
      AND ending IS NULL
    RETURNING (${taskHint(Prisma.raw('"Attempt"."taskId"'))})`;
  if (!renewed) throw leaseIsOver(await claimedAttempt(lab.db, claim));
}

export async function endLease(lab: Lab, claim: LeaseClaim, end: LeaseEnd): Promise<void> {
  await markSeen(lab.db, claim.agentId);
  const attempt = await lab.db.$transaction(async (tx) => {
    const { id, deviceId } = await claimedAttempt(tx, claim);
    if (end.ending === 'handed-back')
      await endAttempt(lab, tx, id, 'handedBack', end.reason ?? null);
    else if (end.ending === 'fault') await endAttempt(lab, tx, id, 'fault', end.reason);
    else if (deviceId === NO_DEVICE) await endBuildLease(lab, tx, id);
    else if (await hasAllEvidence(tx, id, end.evidenceChunks)) {
      await endAttempt(lab, tx, id, 'completed', null);
    } else await endAttempt(lab, tx, id, 'fault', "Part of the agent's evidence never arrived.");
    return claimedAttempt(tx, claim);
  });
  // An open poll for the agent's other devices holds its builds and pause from before the task.
  const polling = { id: claim.agentId, waitingUntil: { not: null } };
  if (await lab.db.agent.count({ where: polling })) await wake(lab.db, claim.agentId);
  // An agent may repeat its own ending, but is told when the lab's came first.
  if (attempt.ending === 'lost' || attempt.ending === 'withdrawn') throw leaseIsOver(attempt);
  lab.log.info({ leaseId: attempt.id, ending: attempt.ending }, 'A lease ended');
  if (attempt.ending === 'completed') lab.send('judging', attempt.taskId);
  else lab.send('dispatch');
}

/** Ends a lease that was only for building. A missing build is a fault, or it would be retried forever. */
async function endBuildLease(lab: Lab, tx: Transaction, attemptId: string): Promise<void> {
  const undone = { attemptId, endedAt: null };
  if ((await tx.build.count({ where: undone })) === 0)
    await endAttempt(lab, tx, attemptId, 'built', null);
  else await endAttempt(lab, tx, attemptId, 'fault', "Part of the builder's work never arrived.");
}
