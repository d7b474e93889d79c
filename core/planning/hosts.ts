import { type Device, type Host, hostKeyOf, isOneGpu } from '../devices/device.ts';
import { SUITES } from '../suites/registry.ts';

/** A device of a connected agent, as far as the others in its machine are concerned. */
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
