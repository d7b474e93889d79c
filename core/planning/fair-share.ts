import { classOf } from '../devices/classes.ts';
import { groupBy } from '../group-by.ts';
import type { ConnectedDevice, QueuedTask } from './assign-tasks.ts';

/** Work that nobody waits for gets one lease of a class after this many have gone to others. */
export const MAX_OVERTAKEN = 3;

export const isBackground = ({ priority }: { priority: number }): boolean => priority < 0;

/** Devices are shared among groups: each pull request with all its runs, and each other run. */
export function fairShareGroupOf(run: {
  id: string;
  repositoryName: string;
  pull: number | null;
}): string {
  return run.pull === null ? run.id : `${run.repositoryName}#${run.pull}`;
}

/**
 * The order in which tasks get devices: by priority, then the group that has the fewest devices of
 * the class, then the longest wait. Background work that was overtaken too often goes first.
 */
export class FairShareOrder {
  readonly #owed: Set<QueuedTask>;
  readonly #shares = new Map<string, number>();

  /** The tasks come oldest first. */
  constructor(tasks: QueuedTask[], devices: ConnectedDevice[]) {
    // Only the oldest of each class, so that background work as a whole gets no more than its share.
    const byClass = groupBy(tasks.filter(isBackground), (task) => task.class);
    const oldest = [...byClass.values()].map(([first]) => first);
    this.#owed = new Set(oldest.filter(({ overtaken }) => overtaken >= MAX_OVERTAKEN));
    for (const { fairShareGroup, device, host } of devices) {
      if (fairShareGroup) this.take({ fairShareGroup, class: classOf(device, host) });
    }
  }

  compare(a: QueuedTask, b: QueuedTask): number {
    return (
      Number(this.#owed.has(b)) - Number(this.#owed.has(a)) ||
      b.priority - a.priority ||
      this.#shareOf(a) - this.#shareOf(b) ||
      a.inLineSince - b.inLineSince
    );
  }

  /** Counts one more device for a group. */
  take(claim: Claim): void {
    this.#shares.set(fairShareKeyOf(claim), this.#shareOf(claim) + 1);
  }

  #shareOf(claim: Claim): number {
    return this.#shares.get(fairShareKeyOf(claim)) ?? 0;
  }
}

type Claim = Pick<QueuedTask, 'fairShareGroup' | 'class'>;

export function fairShareKeyOf(claim: Claim): string {
  return `${claim.fairShareGroup}\n${claim.class}`;
}
