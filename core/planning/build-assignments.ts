import { hostKeyOf } from '../devices/device.ts';
import { listed } from '../text-format.ts';
import type { ConnectedDevice, QueuedTask, TaskAssignment } from './assign-tasks.ts';
import type { BuildAgent, BundleSourcing } from './bundle-sourcing.ts';
import { FairShareOrder } from './fair-share.ts';
import { holdsHost, isIdle, isTiming } from './host-occupancy.ts';

/** A queued task, and how the agent of each device that could take it would get its bundles. */
export interface BuildDemand {
  task: QueuedTask;
  takers: { device: ConnectedDevice; sourcing: BundleSourcing }[];
}
type Taker = BuildDemand['takers'][number];

/** A lease that is only for building what another agent needs to run a task. */
export interface BuildAssignment {
  task: QueuedTask;
  builder: BuildAgent;
  forAgentId: string;
}

const isServed = ({ sourcing }: Taker): boolean => ['own', 'ready'].includes(sourcing.kind);

function wants({ sourcing }: Taker, builderId: string): boolean {
  return sourcing.kind === 'wanted' && sourcing.chosen.builders.some(({ id }) => id === builderId);
}

/** A builder that is to run the task itself builds what is missing on its way. */
const canStart = (taker: Taker): boolean => isServed(taker) || wants(taker, taker.device.agentId);

/** The task, closed to the agents that would have no bundles for it if they took it now. */
export function openToSupplied({ task, takers }: BuildDemand): QueuedTask {
  const unsupplied = takers.filter((it) => !canStart(it)).map(({ device }) => device.agentId);
  return { ...task, unsupplied };
}

/** Whether the lab is to arrange the bundles, where otherwise the agent builds for itself alone. */
export function isSupplied(demands: BuildDemand[], { task, device }: TaskAssignment): boolean {
  const { takers = [] } = demands.find((demand) => demand.task.id === task.id) ?? {};
  return takers.some((it) => it.device.agentId === device.agentId && it.sourcing.kind !== 'own');
}

/** Why no device can start the task for lack of a build, and whether waiting can help. */
export function buildBlockerOf({
  takers,
}: BuildDemand): { reason: string; isHopeless: boolean } | null {
  if (takers.length === 0 || takers.some(canStart)) return null;
  const sourcings = takers.map(({ sourcing }) => sourcing);
  const best = sourcings.find(({ kind }) => kind !== 'impossible') ?? sourcings[0];
  if (!best || best.kind === 'own') return null;
  if ('reason' in best) return { reason: best.reason, isHopeless: best.kind === 'impossible' };
  const builders = best.chosen.builders.map(({ name }) => name);
  return { reason: `it is in line to be built by ${listed(builders)}`, isHopeless: false };
}

/**
 * The next build for one of these builders, which are asking for work. A builder serves the others
 * before it tests, since many devices may wait for it, unless its own work is more urgent.
 */
export function nextBuildAssignment(
  demands: BuildDemand[],
  builders: BuildAgent[],
  devices: ConnectedDevice[],
): BuildAssignment | null {
  if (builders.length === 0) return null;
  const tasks = demands.map(({ task }) => task);
  const order = new FairShareOrder(tasks, devices);
  const inOrder = demands.toSorted((a, b) => order.compare(a.task, b.task));
  for (const builder of builders) {
    if (isTiming(builder.host, devices)) continue;
    const builds = inOrder.flatMap((demand) => {
      const client = clientOf(demand, builder.id);
      return client ? [{ demand, client }] : [];
    });
    const [first] = builds;
    if (!first || (builds.length === 1 && canBuildInLine(first.demand, builder.id))) continue;
    const ahead = inOrder.slice(0, inOrder.indexOf(first.demand));
    if (ahead.some((other) => keepsFromBuilding(other, first.demand.task, builder))) continue;
    return { task: first.demand.task, builder, forAgentId: first.client.agentId };
  }
  return null;
}

/** Another agent's device that waits for this builder, unless one that needs none would do as well. */
function clientOf({ takers }: BuildDemand, builderId: string): ConnectedDevice | undefined {
  const served = takers.filter(isServed).map(({ device }) => device);
  if (served.some(isIdle)) return undefined;
  const clients = takers
    .filter((taker) => taker.device.agentId !== builderId && wants(taker, builderId))
    .map(({ device }) => device);
  return clients.find(isIdle) ?? (served.length === 0 ? clients[0] : undefined);
}

function canBuildInLine({ takers }: BuildDemand, builderId: string): boolean {
  return takers.some((it) => it.device.agentId === builderId && isIdle(it.device) && canStart(it));
}

/** A timing task is draining the builder's host, or the builder has something more urgent to run. */
function keepsFromBuilding(
  { task, takers }: BuildDemand,
  build: QueuedTask,
  builder: BuildAgent,
): boolean {
  return takers.filter(canStart).some(({ device }) => {
    if (holdsHost(task.suite)) return hostKeyOf(device.host) === hostKeyOf(builder.host);
    return task.priority > build.priority && device.agentId === builder.id && isIdle(device);
  });
}
