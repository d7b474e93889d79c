import type { Lease } from '../../core/api/lease.ts';
import { type Device, isOneGpu } from '../../core/devices/device.ts';
import { holdsHost } from '../../core/planning/host-occupancy.ts';

/** What a task occupies. */
interface Occupancy {
  device: Device | undefined;
  wholeHost: boolean;
  /** It only builds for others, which a builder does beside the work on its GPUs. */
  isBuild?: boolean;
}

/** Where a task is to run, and when the task before it there has ended. */
export interface DeviceSlot {
  device: Device | undefined;
  vacated: Promise<unknown>;
}

interface Running extends Occupancy {
  ended: Promise<void>;
}

/** The tasks that an agent is working on, at most one on each GPU. */
export class Workload {
  readonly #running = new Map<string, Running>();

  get leases(): string[] {
    return [...this.#running.keys()];
  }

  /**
   * `work` must not reject, and must leave the host alone until `vacated` resolves: the lab gives
   * a cancelled task's place away before this agent has stopped that task.
   */
  start(lease: Lease, devices: Device[], work: (slot: DeviceSlot) => Promise<void>): void {
    const device = devices.find(({ id }) => id === lease.deviceId);
    const isBuild = lease.supply?.buildsOnly;
    const place = { device, wholeHost: !isBuild && holdsHost(lease.spec.suite), isBuild };
    const vacated = Promise.all(this.#conflictsWith(place).map(({ ended }) => ended));
    const ended = work({ device, vacated }).finally(() => this.#running.delete(lease.id));
    this.#running.set(lease.id, { ...place, ended });
  }

  /** Waits until fewer than `most` tasks run, and a device is free or a builder could build. */
  async untilRoom(devices: Device[], most: number, isBuilder = false): Promise<void> {
    const places: Occupancy[] = devices.map((device) => ({ device, wholeHost: false }));
    if (isBuilder) places.push({ device: undefined, wholeHost: false, isBuild: true });
    const isFree = (place: Occupancy): boolean => this.#conflictsWith(place).length === 0;
    while (this.#running.size > 0 && (this.#running.size >= most || !places.some(isFree))) {
      await Promise.race([...this.#running.values()].map(({ ended }) => ended));
    }
  }

  async untilEmpty(): Promise<void> {
    await Promise.all([...this.#running.values()].map(({ ended }) => ended));
  }

  #conflictsWith(place: Occupancy): Running[] {
    return [...this.#running.values()].filter((it) => conflict(place, it));
  }
}

function conflict(a: Occupancy, b: Occupancy): boolean {
  if (a.wholeHost || b.wholeHost || (a.isBuild && b.isBuild)) return true;
  return Boolean(a.device && b.device && isOneGpu(a.device, b.device));
}
