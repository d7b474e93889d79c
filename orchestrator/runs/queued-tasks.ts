import { selectorSchema } from '../../core/devices/selector.ts';
import { groupBy } from '../../core/group-by.ts';
import { canTake, type QueuedTask } from '../../core/planning/assign-tasks.ts';
import {
  fairShareGroupOf,
  fairShareKeyOf,
  isBackground,
  MAX_OVERTAKEN,
} from '../../core/planning/fair-share.ts';
import { placeOf } from '../../core/planning/placement.ts';
import { NO_DEVICE } from '../../core/protocol/build.ts';
import { sideSchema } from '../../core/protocol/job.ts';
import { connectedDevices, FAIR_SHARE_COLUMNS } from '../fleet/agents.ts';
import type { Transaction } from '../store/database.ts';
import type { Attempt, Prisma } from '../store/generated/client.ts';
import { FAILURES } from './attempts.ts';

/** Reads tasks with all that `assign` needs to order and place them. */
export async function tasksWhere(
  db: Transaction,
  where: Prisma.TaskWhereInput,
): Promise<QueuedTask[]> {
  const columns = { priority: true, trust: true, base: true, head: true, createdAt: true };
  const run = { select: { ...FAIR_SHARE_COLUMNS.select, ...columns } };
  const rows = await db.task.findMany({
    where,
    orderBy: [{ job: { run: { createdAt: 'asc' } } }, { jobId: 'asc' }, { slice: 'asc' }],
    include: {
      job: { select: { runId: true, suite: true, class: true, selector: true, run } },
      attempts: { where: { ending: { in: FAILURES } }, select: { agentId: true } },
    },
  });
  // Read apart, since pg prints a warning when three queries overlap in one transaction.
  const retrials = await db.inquiry.findMany({
    where: { kind: 'retrial', task: where },
    select: { taskId: true },
  });
  const retried = new Set(retrials.map(({ taskId }) => taskId));
  const inBackground = rows.filter(({ job }) => isBackground(job.run));
  const leases = await latestLeases(
    db,
    inBackground.flatMap(({ job }) => job.class ?? []),
  );
  const served = await lastServed(
    db,
    rows.map(({ job }) => job.run),
  );
  const servedAt = ({ run: own, class: name }: (typeof rows)[number]['job']): number =>
    served.get(fairShareKeyOf({ fairShareGroup: fairShareGroupOf(own), class: name })) ?? 0;
  return rows.map(({ id, job, attempts, only, avoid }) => ({
    id,
    runId: job.runId,
    repository: job.run.repositoryName,
    fairShareGroup: fairShareGroupOf(job.run),
    // A task that is passed on to a peer has waited once, so it keeps its first place in line.
    inLineSince: Math.max(Number(job.run.createdAt), avoid.length > 0 ? 0 : servedAt(job)),
    priority: job.run.priority,
    trust: job.run.trust,
    suite: job.suite,
    class: job.class,
    selector: selectorSchema.parse(job.selector),
    trees: [job.run.base, job.run.head].map((side) => sideSchema.parse(side).tree),
    failedOn: attempts.map(({ agentId }) => agentId),
    overtaken: timesOvertaken(leases.get(job.class) ?? [], job.runId, job.run.createdAt),
    placement: { only, avoid, isRetrial: retried.has(id) },
  }));
}

/** Whether a healthy device other than the attempt's is connected, and could take its task. */
export async function hasPeer(tx: Transaction, attempt: Attempt): Promise<boolean> {
  const [task] = await tasksWhere(tx, { id: attempt.taskId });
  if (!task) return false;
  const unpinned = { ...task, placement: task.placement && { ...task.placement, only: null } };
  return (await connectedDevices(tx)).some(
    (it) =>
      canTake(unpinned, it) &&
      placeOf({ agentId: it.agentId, deviceId: it.device.id }) !== placeOf(attempt),
  );
}

interface PastLease {
  runId: string;
  startedAt: Date;
}

/** The last few leases of each of these classes, latest first. */
async function latestLeases(
  db: Transaction,
  classes: string[],
): Promise<Map<string | null, PastLease[]>> {
  const leases = new Map<string | null, PastLease[]>();
  for (const name of new Set(classes)) {
    const attempts = await db.attempt.findMany({
      where: { task: { job: { class: name } }, deviceId: { not: NO_DEVICE } },
      orderBy: { id: 'desc' },
      take: MAX_OVERTAKEN,
      select: { startedAt: true, task: { select: { job: { select: { runId: true } } } } },
    });
    leases.set(
      name,
      attempts.map(({ startedAt, task }) => ({ startedAt, runId: task.job.runId })),
    );
  }
  return leases;
}

function timesOvertaken(latest: PastLease[], runId: string, createdAt: Date): number {
  const before = latest.findIndex((lease) => lease.runId === runId || lease.startedAt < createdAt);
  return before < 0 ? latest.length : before;
}

/**
 * When the parties of these runs last got a device of each class, by `fairShareKeyOf`. A lease that
 * came to nothing does not send its party to the back of the line.
 */
async function lastServed(
  db: Transaction,
  runs: Parameters<typeof fairShareGroupOf>[0][],
): Promise<Map<string, number>> {
  const parties = [...new Map(runs.map((run) => [fairShareGroupOf(run), run])).values()];
  const ofParties = [...groupBy(parties, (run) => run.repositoryName)].flatMap(
    ([repositoryName, own]) => [
      { id: { in: own.filter(({ pull }) => pull === null).map(({ id }) => id) } },
      { repositoryName, pull: { in: own.flatMap(({ pull }) => pull ?? []) } },
    ],
  );
  const attempts = await db.attempt.findMany({
    where: {
      OR: [{ ending: null }, { ending: 'completed' }],
      task: { job: { run: { OR: ofParties } } },
    },
    orderBy: { startedAt: 'asc' },
    select: {
      startedAt: true,
      task: { select: { job: { select: { class: true, run: FAIR_SHARE_COLUMNS } } } },
    },
  });
  return new Map(
    attempts.map(({ startedAt, task: { job } }) => [
      fairShareKeyOf({ fairShareGroup: fairShareGroupOf(job.run), class: job.class }),
      Number(startedAt),
    ]),
  );
}
