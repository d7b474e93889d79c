import { type Device, type Host, hostKeyOf, isOneGpu } from '../devices/device.ts';
import { groupBy } from '../group-by.ts';
import { SUITES } from '../suites/registry.ts';

/** A connected device, and what it means for the other devices in its host. */
export interface HostOccupant {
  agentId: string;
  device: Device;
  host: Host;
  /** Its agent is asking for work right now. It takes one task each time that it asks. */
  waiting: boolean;
  /** The suite of the task on this device, if there is one. */
  suite?: string | null;
  /** Some agent in its host is building for others. */
  besideBuild?: boolean;
}

export function holdsHost(suite: string | null | undefined): boolean {
  return SUITES.some(({ name, needsQuietHost }) => name === suite && needsQuietHost);
}

export function occupantsOf<Some extends HostOccupant>(host: Host, all: Some[]): Some[] {
  return all.filter((occupant) => hostKeyOf(occupant.host) === hostKeyOf(host));
}

export function isTiming(host: Host, all: HostOccupant[]): boolean {
  return occupantsOf(host, all).some(({ suite }) => holdsHost(suite));
}

/** An agent that neither asks nor holds a task is between the two, and may still be tidying up. */
export function isIdle({ waiting, suite }: HostOccupant): boolean {
  return waiting && !suite;
}

/** Whether a task of this suite may start on the device, given what runs in its host. */
export function hasRoom(place: HostOccupant, suite: string, all: HostOccupant[]): boolean {
  const occupants = occupantsOf(place.host, all);
  if (holdsHost(suite)) return !place.besideBuild && occupants.every(isIdle);
  return !occupants.some((it) => it.suite && (holdsHost(it.suite) || sharesGpu(place, it)));
}

/** Agents in containers may each be given a card of one model, which only its slot tells apart. */
function sharesGpu(a: HostOccupant, b: HostOccupant): boolean {
  const isComparable = a.agentId === b.agentId || Boolean(a.device.pci && b.device.pci);
  return isComparable && isOneGpu(a.device, b.device);
}

/** What runs in each host, as one round of assignment fills them. */
export class HostOccupancy {
  readonly #hosts: Map<string, HostOccupant[]>;

  constructor(occupants: HostOccupant[]) {
    this.#hosts = groupBy(occupants, ({ host }) => hostKeyOf(host));
  }

  /** The one in the open host with the fewest tasks. That host drains, so it is chosen again. */
  leastLoaded(places: HostOccupant[]): HostOccupant | undefined {
    const open = places.filter(({ host }) => this.#hosts.has(hostKeyOf(host)));
    return open.sort((a, b) => this.loadOf(a) - this.loadOf(b))[0];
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
