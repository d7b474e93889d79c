import { setTimeout as delay } from 'node:timers/promises';
import { quote } from 'shlex';
import type { Host } from '../../../core/devices/device.ts';
import { LabError } from '../../../core/errors.ts';
import { size } from '../../../core/text-format.ts';
import type { PauseCheck } from '../../pause-checks.ts';
import type { Transport } from '../transport.ts';
import { sweepScript } from './file-cache.ts';
import type { RemoteShell } from './shell.ts';
import { Unreachable } from './shell-client.ts';

/** A host that the agent has reached by ssh or adb. */
export interface RemoteHost {
  /** The pause checks update it after a reboot or an upgrade. */
  host: Host;
  transport: Transport;
  pauseChecks: PauseCheck[];
  /** Ends a connection that is kept open. */
  close(): Promise<void>;
}

export interface RemoteOptions {
  /** Names this agent's folder on the host, which no other agent may share. */
  tenant: string;
  /** The least that must be free on the host's disk. */
  freeBytes: number;
  /** The client's environment. */
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  timeoutSeconds?: number;
  /** Only where the owner has given and allowed one. */
  powerCycle?: PowerCycle;
}

export type PowerCycle = (host: Host, signal: AbortSignal) => Promise<void>;

const REBOOT_MINUTES = 10;
const LOOK_EVERY_MS = 1000;

/** Long enough for a host to boot by itself, and shorter than the lab waits for one that is down. */
const FROZEN_MS = 3 * 60_000;

/**
 * Pauses while the host can't be reached, and otherwise updates `host`. The lab sends a paused agent
 * no order to recover, so a frozen host is power-cycled from here, once in each outage.
 */
export function reachableCheck(
  host: Host,
  describe: () => Promise<Host>,
  powerCycle?: PowerCycle,
  now = Date.now,
): PauseCheck {
  let frozenAt: number | null = null;
  return async (signal) => {
    try {
      Object.assign(host, await describe());
      frozenAt = null;
      return null;
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      // A host that refuses the login is running, so a power cycle would not help.
      if (error.remedy) return error.reason;
      frozenAt ??= now() + FROZEN_MS;
      if (now() >= frozenAt) {
        frozenAt = Infinity;
        await powerCycle?.(host, signal);
      }
      return error.reason;
    }
  };
}

export function remoteDiskCheck(shell: RemoteShell, root: string, freeBytes: number): PauseCheck {
  const script = `${sweepScript(root)}\nmkdir -p ${quote(root)} && df -Pk ${quote(root)}`;
  return async (signal) => {
    const lines = await shell.lines('measure the disk', script, { signal });
    const free = Number(/(\d+) +\d+% /.exec(lines.at(-1) ?? '')?.[1]) * 1024;
    return free < freeBytes ? `its host's disk has only ${size(free)} free` : null;
  };
}

/** Orders a reboot, waits until the host answers with a new boot id, and updates `host`. */
export async function rebootHost(
  host: Host,
  describe: () => Promise<Host>,
  order: () => Promise<unknown>,
  signal: AbortSignal,
): Promise<void> {
  const before = await describe();
  // The host may go down before it has answered.
  await order().catch(unlessUnreachable);
  const timeLimit = AbortSignal.timeout(REBOOT_MINUTES * 60_000);
  while (!timeLimit.aborted) {
    await delay(LOOK_EVERY_MS, undefined, { signal });
    const now = await describe().catch(unlessUnreachable);
    if (now && now.id !== before.id) return void Object.assign(host, now);
  }
  throw new LabError(`The device's host is not back ${REBOOT_MINUTES} minutes after its reboot.`);
}

function unlessUnreachable(error: unknown): null {
  if (error instanceof Unreachable) return null;
  throw error;
}
