import { type Host, hostKeyOf } from '../../core/devices/device.ts';
import { selectorSchema } from '../../core/devices/selector.ts';
import {
  assign,
  type ConnectedDevice,
  canTake,
  type QueuedTask,
  type TaskAssignment,
} from '../../core/planning/assign-tasks.ts';
import {
  type BuildAssignment,
  isSupplied,
  nextBuildAssignment,
  openToSupplied,
} from '../../core/planning/build-assignments.ts';
import { fairShareGroupOf, fairShareKeyOf, isBackground } from '../../core/planning/fair-share.ts';
import { hasRoom, isTiming } from '../../core/planning/hosts.ts';
import { NO_DEVICE } from '../../core/protocol/build.ts';
import { sideSchema } from '../../core/protocol/job.ts';
import { planBundles, recordBundlePlan } from '../builds/bundle-plans.ts';
import { demandsOf, recordBuildWaits, unbuildableAmong } from '../builds/demands.ts';
import { type EnrolledAgent, enrolledAgents, PARTY } from '../fleet/agents.ts';
import { connectedDevices, devicesOf } from '../fleet/devices.ts';
import { applySkips } from '../health/class-skips.ts';
import { notHeld } from '../health/holds.ts';
import { ASIDES } from '../health/task-inquiries.ts';
import type { Lab } from '../lab.ts';
import { lockTask } from '../runs/finish.ts';
import { lastServed, latestLeases, timesOvertaken } from '../runs/queued-tasks.ts';
import { databaseTime, later, type Transaction } from '../store/database.ts';
import type { Prisma } from '../store/generated/client.ts';
import { lockAgent, lockHost } from '../store/transaction-locks.ts';
import { wake } from '../store/wakeups.ts';
import { FAILURES } from './end-attempt.ts';
import { strandedAmong, watchStranded } from './stranded-tasks.ts';

/** The dispatch step: leases queued tasks to the agents that wait for one. */
export async function dispatch(lab: Lab): Promise<void> {
  const tasks = await tasksWhere(lab.db, { state: 'queued', ...(await notHeld(lab.db)) });
  if (tasks.length === 0) return;
  const agents = await enrolledAgents(lab.db);
  const devices = devicesOf(agents);
  const { demands, builders } = await demandsOf(lab, tasks, agents, devices);
  const commission = nextBuildAssignment(demands, builders.filter(isFreeToBuild), devices);
  // Every task that needs one of its trees now has a build to wait for.
  if (commission && (await leaseToBuilder(lab, commission))) return dispatch(lab);
  for (const assignment of assign(demands.map(openToSupplied), devices)) {
    if (!(await leaseToDevice(lab, assignment, isSupplied(demands, assignment)))) continue;
    const { task, device } = assignment;
    lab.log.info({ runId: task.runId, taskId: task.id, agentId: device.agentId }, 'Leased a task');
  }
  await recordBuildWaits(lab.db, demands);
  await watchStranded(lab, [...strandedAmong(tasks, devices), ...unbuildableAmong(demands)]);
}

const isFreeToBuild = ({ waiting, isBuilding }: EnrolledAgent): boolean => waiting && !isBuilding;

/** The connected devices that could take a task, busy or not, if it were not kept on one. */
export async function takersOf(tx: Transaction, id: string): Promise<ConnectedDevice[]> {
  const [task] = await tasksWhere(tx, { id });
  if (!task) return [];
  const placement = task.placement && { ...task.placement, only: null };
  return (await connectedDevices(tx)).filter((device) => canTake({ ...task, placement }, device));
}

async function tasksWhere(db: Transaction, where: Prisma.TaskWhereInput): Promise<QueuedTask[]> {
  const columns = { priority: true, trust: true, base: true, head: true, createdAt: true };
  const run = { select: { ...PARTY.select, ...columns } };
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
    served.get(fairShareKeyOf({ party: fairShareGroupOf(own), class: name })) ?? 0;
  return rows.map(({ id, job, attempts, only, avoid }) => ({
    id,
    runId: job.runId,
    repository: job.run.repositoryName,
    party: fairShareGroupOf(job.run),
    // One that is passed on to a peer has had its wait.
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

function leaseToDevice(
  lab: Lab,
  { task, device }: TaskAssignment,
  supplied: boolean,
): Promise<boolean> {
  const { agentId, host } = device;
  const deviceId = device.device.id;
  const stillFits = (devices: ConnectedDevice[]): boolean => {
    const fresh = devices.find((it) => it.agentId === agentId && it.device.id === deviceId);
    if (!fresh || fresh.fitness === 'unchecked') return false;
    return canTake(task, fresh) && hasRoom(fresh, task.suite, devices);
  };
  const forAgentId = supplied ? agentId : null;
  return lease(lab, { task, agentId, host, deviceId, forAgentId, stillFits });
}

function leaseToBuilder(
  lab: Lab,
  { task, builder, forAgentId }: BuildAssignment,
): Promise<boolean> {
  const { id: agentId, host } = builder;
  const stillFits = (devices: ConnectedDevice[]): boolean => !isTiming(host, devices);
  return lease(lab, { task, agentId, host, deviceId: NO_DEVICE, forAgentId, stillFits });
}

interface Match {
  task: QueuedTask;
  agentId: string;
  host: Host;
  deviceId: string;
  /** The agent that the lab arranges bundles for. Null when this one builds for itself alone. */
  forAgentId: string | null;
  /** It is given the devices of the host. */
  stillFits: (devices: ConnectedDevice[]) => boolean;
}

/** Records an attempt, unless the agent, its host or the task has moved on since they were read. */
function lease({ db, settings }: Lab, match: Match): Promise<boolean> {
  const { task, agentId, deviceId, forAgentId } = match;
  return db.$transaction(async (tx) => {
    const hostKey = hostKeyOf(match.host);
    await lockHost(tx, hostKey);
    await lockAgent(tx, agentId);
    const queued = await lockTask(tx, task.id);
    const neighbours = await enrolledAgents(tx, { hostKey });
    const isWaiting = neighbours.some(({ id, waiting }) => id === agentId && waiting);
    if (queued?.state !== 'queued' || !isWaiting) return false;
    if (!match.stillFits(devicesOf(neighbours))) return false;
    const order = forAgentId && (await planBundles(tx, settings, { task, agentId, forAgentId }));
    if (forAgentId && !order) return false;
    await applySkips(tx, task);

    const fence = queued.fence + 1;
    const now = await databaseTime(tx);
    const term = { startedAt: now, expiresAt: later(now, settings.leaseSeconds) };
    const isAside = (await tx.inquiry.count({ where: { taskId: task.id, ...ASIDES } })) > 0;
    const attempt = await tx.attempt.create({
      data: { taskId: task.id, agentId, deviceId, fence, bootId: match.host.id, isAside, ...term },
    });
    if (order) await recordBundlePlan(tx, attempt, order);
    await tx.task.update({
      where: { id: task.id },
      data: { state: 'leased', fence, strandedSince: null, awaitsBuild: null },
    });
    await tx.run.updateMany({ where: { id: task.runId }, data: { state: 'running' } });
    await tx.agent.updateMany({ where: { id: agentId }, data: { waitingUntil: null } });
    await wake(tx, agentId);
    return true;
  });
}
