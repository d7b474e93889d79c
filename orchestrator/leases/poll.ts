import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import { BUILDS_WHEN_IDLE } from '../../core/api/idle-build.ts';
import type { Lease, PollReply, PollRequest } from '../../core/api/lease.ts';
import { classOf } from '../../core/devices/classes.ts';
import { sliceOf } from '../../core/engine/slicing.ts';
import { supplySchema } from '../../core/protocol/build.ts';
import type { CheckOrder } from '../../core/protocol/health.ts';
import { jobSpecSchema } from '../../core/suites/schemas.ts';
import { nativePartsOf } from '../builds/native-parts.ts';
import { profileColumnsOf, replaceProfile } from '../fleet/profiles.ts';
import { orderCheck } from '../health/device-checks.ts';
import { settleAbsences } from '../health/host-outages.ts';
import type { Lab } from '../lab.ts';
import { openAttemptsOf } from '../runs/attempts.ts';
import type { Database, Transaction } from '../store/database.ts';
import type { Attempt } from '../store/generated/client.ts';
import { endAttempt } from './end-attempt.ts';
import { idleBuildFor } from './idle-builds.ts';

/** Where there may be work, dispatch needs a moment, even for an agent that asks not to wait. */
const MIN_WAIT_SECONDS = 1;

interface Poll {
  id: string;
  agentId: string;
  seconds: number;
  /** The leases that the agent says it is working on. */
  held: string[];
}

/** Offers an agent to dispatch until it has a lease, its time is up, or it has `hungUp`. */
export async function pollForLease(
  lab: Lab,
  agentId: string,
  request: PollRequest,
  hungUp: AbortSignal,
): Promise<PollReply> {
  const seconds = Math.max(request.waitSeconds, MIN_WAIT_SECONDS);
  const poll = { id: randomUUID(), agentId, seconds, held: request.leases };
  const woken = new AbortController();
  const cutShort = AbortSignal.any([woken.signal, hungUp]);
  const unsubscribe = await lab.wakeups.subscribe(agentId, () => woken.abort());
  try {
    const check = await lab.db.$transaction((tx) => startWaiting(lab, tx, poll, request));
    // Asked after the commit: whoever queues a task later sends a hint that finds this agent.
    const isAwaited = await mayHaveWork(lab.db, request);
    if (isAwaited) lab.send('dispatch');
    if (check) return { lease: null, check, nativeParts: await nativePartsOf(lab.db, agentId) };
    const waitSeconds = isAwaited ? seconds : request.waitSeconds;
    await delay(waitSeconds * 1000, undefined, { signal: cutShort }).catch(() => {});
  } finally {
    unsubscribe();
  }
  const lease = (await endedUnserved(lab.db, poll))
    ? null
    : await lab.db.$transaction((tx) => stopWaiting(lab, tx, poll, hungUp));
  // A woken agent polls again at once. A stopping lab wakes all polls, and they must end quickly.
  const isIdle = !lease && !cutShort.aborted && request.abilities.includes(BUILDS_WHEN_IDLE);
  const idleBuild = isIdle ? await idleBuildFor(lab.db, agentId) : undefined;
  return { lease, idleBuild, nativeParts: await nativePartsOf(lab.db, agentId) };
}

/**
 * A pass of dispatch reads the whole fleet, so a poll asks for one only if a task awaits its class
 * or a build. The reconciler sees to the rest, such as tasks that no device could take until now.
 */
async function mayHaveWork(db: Database, { devices, host }: PollRequest): Promise<boolean> {
  const classes = devices.map((device) => classOf(device, host));
  const OR = [{ job: { class: { in: classes } } }, { awaitsBuild: { not: null } }];
  const where = { state: 'queued', strandedSince: null, OR } as const;
  return (await db.task.findFirst({ where, select: { id: true } })) !== null;
}

interface Arrival {
  name: string;
  profileHash: string;
  now: Date;
  /** Some task in the lab waits to hear whether its host went down. */
  anyAbsence: boolean;
}

/** Gives the check that the agent is to do in place of waiting, if one is due. */
async function startWaiting(
  lab: Lab,
  tx: Transaction,
  poll: Poll,
  request: PollRequest,
): Promise<CheckOrder | null> {
  const { warmTrees, waitSeconds: _, leases: __, ...profile } = request;
  // This takes the agent's lock.
  const [{ name, profileHash, now, anyAbsence }] = await tx.$queryRaw<[Arrival]>`
    UPDATE "Agent" SET "warmTrees" = ${warmTrees}, "pollId" = ${poll.id},
      "lastSeenAt" = clock_timestamp(),
      "waitingUntil" = clock_timestamp() + make_interval(secs => ${poll.seconds})
    WHERE id = ${poll.agentId}
    RETURNING name, "profileHash", "lastSeenAt" AS now,
      EXISTS (SELECT FROM "Inquiry" WHERE kind = 'absence') AS "anyAbsence"`;
  const columns = profileColumnsOf(profile);
  if (columns.profileHash !== profileHash) await replaceProfile(tx, poll.agentId, columns);

  // A lease that never reached the agent costs the task nothing. If it had begun, the agent has
  // been restarted, and a task that takes agents down must not go round forever.
  const unclaimed = await unclaimedAttempts(tx, poll);
  for (const attempt of unclaimed) {
    const begun = attempt.progress !== null || attempt.logBytes + attempt.evidenceBytes > 0;
    if (!begun) await endAttempt(lab, tx, attempt.id, 'handedBack', null);
    else await endAttempt(lab, tx, attempt.id, 'lost', `Agent ${name} came back without its task.`);
  }
  // An attempt that was lost just now may have begun an absence.
  if (anyAbsence || unclaimed.length > 0) await settleAbsences(lab, tx, poll.agentId, profile);
  const check = await orderCheck(tx, poll.agentId, request, now);
  if (check)
    await tx.agent.updateMany({ where: { id: poll.agentId }, data: { waitingUntil: null } });
  return check;
}

async function unclaimedAttempts(tx: Transaction, { agentId, held }: Poll): Promise<Attempt[]> {
  return (await openAttemptsOf(tx, agentId)).filter(({ id }) => !held.includes(id));
}

/**
 * Most polls end without a lease, and need no transaction: a lease would have cleared
 * `waitingUntil`.
 */
async function endedUnserved(db: Database, poll: Poll): Promise<boolean> {
  const ended = await db.$executeRaw`
    UPDATE "Agent" SET "waitingUntil" = NULL, "lastSeenAt" = clock_timestamp()
    WHERE id = ${poll.agentId} AND "pollId" = ${poll.id} AND "waitingUntil" IS NOT NULL`;
  return ended > 0;
}

async function stopWaiting(
  lab: Lab,
  tx: Transaction,
  poll: Poll,
  hungUp: AbortSignal,
): Promise<Lease | null> {
  // This takes the agent's lock, so a lease is either seen below or never recorded.
  const isLatest = await tx.$executeRaw`
    UPDATE "Agent" SET "waitingUntil" = NULL, "lastSeenAt" = clock_timestamp()
    WHERE id = ${poll.agentId} AND "pollId" = ${poll.id}`;
  const [attempt] = isLatest ? await unclaimedAttempts(tx, poll) : [];
  if (!attempt) return null;
  if (hungUp.aborted) {
    await endAttempt(lab, tx, attempt.id, 'handedBack', null);
    return null;
  }
  const run = { select: { repositoryName: true, trust: true, baseTrust: true } };
  const { job, slice, inquiry } = await tx.task.findUniqueOrThrow({
    where: { id: attempt.taskId },
    include: { job: { include: { run } }, inquiry: true },
  });
  return {
    id: attempt.id,
    fence: attempt.fence,
    seconds: lab.settings.leaseSeconds,
    runId: job.runId,
    jobId: job.id,
    repository: job.run.repositoryName,
    trust: job.run.trust,
    baseTrust: job.run.baseTrust,
    deviceId: attempt.deviceId,
    spec: sliceOf(jobSpecSchema.parse(inquiry?.spec ?? job.spec), slice),
    supply: supplySchema.nullable().parse(attempt.supply) ?? undefined,
  };
}
