import { classOf } from '../devices/classes.ts';
import { matchesSelector, type Selector } from '../devices/selector.ts';
import type { Trust, UntrustedWork } from '../protocol/trust.ts';
import type { HostedDevice } from './jobs.ts';

export interface QueuedTask {
  id: string;
  runId: string;
  /** Higher goes first. */
  priority: number;
  trust: Trust;
  suite: string;
  class: string | null;
  selector: Selector;
  trees: string[];
  /** The agents on which an attempt has failed. */
  failedOn: string[];
}

/** A device of a connected agent. An agent runs one task at a time, whatever its devices. */
export interface ConnectedDevice extends HostedDevice {
  agentId: string;
  suites: string[];
  untrustedWork: UntrustedWork;
  warmTrees: string[];
  /** The agent is asking for work right now. */
  waiting: boolean;
  /** The run that the agent works for, if any. */
  runId: string | null;
}

export interface Assignment {
  task: QueuedTask;
  device: ConnectedDevice;
}

export function canTake(task: QueuedTask, connected: ConnectedDevice): boolean {
  const { device, host, suites, untrustedWork } = connected;
  return (
    (task.trust === 'trusted' || untrustedWork !== 'refused') &&
    task.class === classOf(device, host) &&
    suites.includes(task.suite) &&
    matchesSelector(task.selector, device, host)
  );
}

/**
 * Matches tasks, given oldest first, with waiting agents. Priority decides first, then the run
 * that has the fewest agents, then age. A task goes to the agent with most of its trees built.
 */
export function assign(tasks: QueuedTask[], devices: ConnectedDevice[]): Assignment[] {
  const working = new Map(devices.map(({ agentId, runId }) => [agentId, runId]));
  const shares = new Map<string | null, number>();
  const shareOf = (runId: string | null): number => shares.get(runId) ?? 0;
  for (const runId of working.values()) shares.set(runId, shareOf(runId) + 1);

  const assignments: Assignment[] = [];
  let open = tasks.map((task) => ({ task, choices: choicesFor(task, devices) }));
  for (;;) {
    const [next] = open
      .filter(({ choices }) => choices.length > 0)
      .sort(({ task: a }, { task: b }) => {
        return b.priority - a.priority || shareOf(a.runId) - shareOf(b.runId);
      });
    const device = next?.choices[0];
    if (!next || !device) return assignments;
    assignments.push({ task: next.task, device });
    shares.set(next.task.runId, shareOf(next.task.runId) + 1);
    open = open
      .filter((entry) => entry !== next)
      .map(({ task, choices }) => ({
        task,
        choices: choices.filter(({ agentId }) => agentId !== device.agentId),
      }));
  }
}

/** The waiting devices that a task would take, best first. */
function choicesFor(task: QueuedTask, devices: ConnectedDevice[]): ConnectedDevice[] {
  const able = devices.filter((device) => canTake(task, device));
  // A retry waits for a busy agent that has not failed it, or one sick host would use up its attempts.
  const untried = able.filter(({ agentId }) => !task.failedOn.includes(agentId));
  const warmth = ({ warmTrees }: ConnectedDevice): number =>
    task.trees.filter((tree) => warmTrees.includes(tree)).length;
  return (untried.length > 0 ? untried : able)
    .filter(({ waiting }) => waiting)
    .sort((a, b) => warmth(b) - warmth(a));
}
