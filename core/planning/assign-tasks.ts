import { classOf } from '../devices/classes.ts';
import { matchesSelector, type Selector } from '../devices/selector.ts';
import { groupBy } from '../group-by.ts';
import { servesRepository } from '../owner/repositories.ts';
import type { Fitness } from '../protocol/health.ts';
import type { Trust, UntrustedWork } from '../protocol/trust.ts';
import { FairShareOrder } from './fair-share.ts';
import { HostOccupancy, type HostOccupant, holdsHost } from './host-occupancy.ts';
import type { HostedDevice } from './jobs.ts';
import { allows, type Placement } from './placement.ts';

export interface QueuedTask {
  id: string;
  runId: string;
  repository: string;
  /** From `fairShareGroupOf`. */
  fairShareGroup: string;
  /** When its run began or, if later, when its group last got a device of its class. */
  inLineSince: number;
  /** Higher goes first. */
  priority: number;
  trust: Trust;
  suite: string;
  class: string | null;
  selector: Selector;
  trees: string[];
  /** The agents on which an attempt has failed. */
  failedOn: string[];
  /** The agents that would have no bundles for it yet. */
  unsupplied?: string[];
  /** How many leases of its class in a row have gone to other runs while its own waited. */
  overtaken: number;
  placement?: Placement;
}

/** A device of a connected agent. */
export interface ConnectedDevice extends HostedDevice, HostOccupant {
  suites: string[];
  untrustedWork: UntrustedWork;
  warmTrees: string[];
  /** Someone has asked that it gets no more tasks. */
  drained: boolean;
  fitness: Fitness['state'];
  /** Why its agent takes no task for now. */
  pause: string | null;
  /** The repositories that its owner accepts tasks from. */
  repositories: string[];
  /** The fair-share group whose task runs on the device, if any. */
  fairShareGroup: string | null;
}

export interface TaskAssignment {
  task: QueuedTask;
  device: ConnectedDevice;
}

/** What a task asks of a device. */
type Need = Pick<
  QueuedTask,
  'repository' | 'trust' | 'suite' | 'class' | 'selector' | 'placement' | 'unsupplied'
>;

export function canTake(task: Need, connected: ConnectedDevice): boolean {
  const { device, host, suites, untrustedWork, drained, pause } = connected;
  return (
    !drained &&
    !pause &&
    allows(task.placement, connected) &&
    !task.unsupplied?.includes(connected.agentId) &&
    servesRepository(connected.repositories, task.repository) &&
    (task.trust === 'trusted' || untrustedWork !== 'refused') &&
    task.class === classOf(device, host) &&
    suites.includes(task.suite) &&
    matchesSelector(task.selector, device, host)
  );
}

/** Looks up the devices of a task's class, which spares asking the whole fleet about each task. */
export function byClass(
  devices: ConnectedDevice[],
): (task: Pick<Need, 'class'>) => ConnectedDevice[] {
  const classes = groupBy(devices, ({ device, host }): string | null => classOf(device, host));
  return (task) => classes.get(task.class) ?? [];
}

/**
 * Matches tasks, given oldest first, with the free devices of waiting agents, each in its turn.
 * A task goes to the agent with most of its trees built.
 * A timing task that finds no idle host keeps all later tasks off one, until that has drained.
 */
export function assign(tasks: QueuedTask[], connected: ConnectedDevice[]): TaskAssignment[] {
  const ofClass = byClass(connected);
  const open = new Map(
    tasks
      .map((task) => [task, candidatesFor(task, ofClass(task))] as const)
      .filter(([, candidates]) => candidates.length > 0),
  );
  const order = new FairShareOrder([...open.keys()], connected);
  const hosts = new HostOccupancy(connected);
  const assignments: TaskAssignment[] = [];
  // Only a lease changes the order, so the open tasks are sorted again after each one.
  while (open.size > 0) {
    for (const [task, candidates] of [...open].sort(([a], [b]) => order.compare(a, b))) {
      open.delete(task);
      const device = place(task, candidates, hosts);
      if (!device) continue;
      assignments.push({ task, device });
      order.take(task);
      break;
    }
  }
  return assignments;
}

/** Finds the task a device if it can, and marks in `hosts` what it takes or waits for. */
function place(
  task: QueuedTask,
  candidates: ConnectedDevice[],
  hosts: HostOccupancy,
): ConnectedDevice | undefined {
  const warmth = ({ warmTrees }: ConnectedDevice): number =>
    task.trees.filter((tree) => warmTrees.includes(tree)).length;
  const [device] = candidates
    .filter((it) => it.fitness !== 'unchecked' && hosts.isFreeFor(it, task.suite))
    .sort((a, b) => warmth(b) - warmth(a));
  if (holdsHost(task.suite)) hosts.close(device ?? hosts.leastLoaded(candidates));
  else if (device) hosts.lease(device, task.suite);
  return device;
}

/** A retry waits for a busy agent that has not failed it, or one sick host would use up its attempts. */
function candidatesFor(task: QueuedTask, devices: ConnectedDevice[]): ConnectedDevice[] {
  const able = devices.filter((device) => canTake(task, device));
  const untried = able.filter(({ agentId }) => !task.failedOn.includes(agentId));
  return untried.length > 0 ? untried : able;
}
