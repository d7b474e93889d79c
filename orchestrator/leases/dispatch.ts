import { type Host, hostKeyOf } from '../../core/devices/device.ts';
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
import { hasRoom, isTiming } from '../../core/planning/host-occupancy.ts';
import { NO_DEVICE } from '../../core/protocol/build.ts';
import { planBundles, recordBundlePlan } from '../builds/bundle-plans.ts';
import { demandsOf, recordBuildWaits } from '../builds/bundle-sources.ts';
import { devicesOf, type EnrolledAgent, enrolledAgents } from '../fleet/agents.ts';
import { applySkips } from '../health/class-skips.ts';
import { ASIDES, notBlockedByOutage } from '../health/task-inquiries.ts';
import type { Lab } from '../lab.ts';
import { tasksWhere } from '../runs/queued-tasks.ts';
import { lockTask, markTaskLeased } from '../runs/task-state.ts';
import { databaseTime, later } from '../store/database.ts';
import { lockAgent, lockHost } from '../store/transaction-locks.ts';
import { wake } from '../store/wakeups.ts';
import { strandedAmong, unbuildableAmong, watchStranded } from './stranded-tasks.ts';

/** The dispatch step: leases queued tasks to the agents that wait for one. */
export async function dispatch(lab: Lab): Promise<void> {
  const tasks = await tasksWhere(lab.db, {
    state: 'queued',
    ...(await notBlockedByOutage(lab.db)),
  });
  if (tasks.length === 0) return;
  const agents = await enrolledAgents(lab.db);
  const devices = devicesOf(agents);
  const { demands, builders } = await demandsOf(lab, tasks, agents, devices);
  const buildAssignment = nextBuildAssignment(demands, builders.filter(isFreeToBuild), devices);
  // Every task that needs one of its trees now has a build to wait for.
  if (buildAssignment && (await leaseToBuilder(lab, buildAssignment))) return dispatch(lab);
  for (const assignment of assign(demands.map(openToSupplied), devices)) {
    if (!(await leaseToDevice(lab, assignment, isSupplied(demands, assignment)))) continue;
    const { task, device } = assignment;
    lab.log.info({ runId: task.runId, taskId: task.id, agentId: device.agentId }, 'Leased a task');
  }
  await recordBuildWaits(lab.db, demands);
  await watchStranded(lab, [...strandedAmong(tasks, devices), ...unbuildableAmong(demands)]);
}

const isFreeToBuild = ({ waiting, isBuilding }: EnrolledAgent): boolean => waiting && !isBuilding;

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
  /** Checks the match again, given the host's devices as they are under the lock. */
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
    const bundles = forAgentId && (await planBundles(tx, settings, { task, agentId, forAgentId }));
    if (forAgentId && !bundles) return false;
    await applySkips(tx, task);

    const fence = queued.fence + 1;
    const now = await databaseTime(tx);
    const term = { startedAt: now, expiresAt: later(now, settings.leaseSeconds) };
    const isAside = (await tx.inquiry.count({ where: { taskId: task.id, ...ASIDES } })) > 0;
    const attempt = await tx.attempt.create({
      data: { taskId: task.id, agentId, deviceId, fence, bootId: match.host.id, isAside, ...term },
    });
    if (bundles) await recordBundlePlan(tx, attempt, bundles);
    await markTaskLeased(tx, task.id, fence);
    await tx.run.updateMany({ where: { id: task.runId }, data: { state: 'running' } });
    await tx.agent.updateMany({ where: { id: agentId }, data: { waitingUntil: null } });
    await wake(tx, agentId);
    return true;
  });
}
