import { hostKeyOf } from '../devices/device.ts';
import { groupBy } from '../groups.ts';
import { type HostOccupant, hasRoom, isIdle } from './hosts.ts';

/** What runs in each host, as one round of assignment fills them. */
export class HostOccupancy {
  readonly #hosts: Map<string, HostOccupant[]>;

  constructor(occupants: HostOccupant[]) {
    this.#hosts = groupBy(occupants, ({ host }) => hostKeyOf(host));
  }

  isOpen({ host }: HostOccupant): boolean {
    return this.#hosts.has(hostKeyOf(host));
  }

  hasRoom(place: HostOccupant, suite: string): boolean {
    return hasRoom(place, suite, this.#beside(place));
  }

  /** It has room, and its agent is still asking for work. */
  isFreeFor(place: HostOccupant, suite: string): boolean {
    const occupants = this.#beside(place);
    const now = occupants.find((it) => isSame(it, place));
    return now !== undefined && isIdle(now) && hasRoom(now, suite, occupants);
  }

  /** How many tasks run in its host. */
  loadOf(place: HostOccupant): number {
    return this.#beside(place).filter(({ suite }) => suite).length;
  }

  /** An agent with another free device asks again at once, and is served in the next round. */
  lease(place: HostOccupant, suite: string): void {
    const occupants = this.#beside(place).map((it) => {
      if (it.agentId !== place.agentId) return it;
      return { ...it, waiting: false, suite: isSame(it, place) ? suite : it.suite };
    });
    this.#hosts.set(hostKeyOf(place.host), occupants);
  }

  /** Keeps all later tasks off its host. */
  close(place: HostOccupant | undefined): void {
    if (place) this.#hosts.delete(hostKeyOf(place.host));
  }

  #beside({ host }: HostOccupant): HostOccupant[] {
    return this.#hosts.get(hostKeyOf(host)) ?? [];
  }
}

function isSame(a: HostOccupant, b: HostOccupant): boolean {
  return a.agentId === b.agentId && a.device === b.device;
}
