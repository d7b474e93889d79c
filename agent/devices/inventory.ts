import type { Logger } from 'pino';
import type { Device } from '../../core/devices/device.ts';
import { deviceShortfall, loaderShortfall } from '../../core/devices/ggml-requirements.ts';
import { LabError, messageOf } from '../../core/errors.ts';
import type { AgentContext } from '../job.ts';
import { runProbe } from './probe.ts';

interface Listing {
  context: AgentContext;
  logger: Logger;
  signal: AbortSignal;
}

/** The devices that ggml can use, and why it can't use the others. */
async function listDevices({
  context,
  signal,
}: Listing): Promise<{ usable: Device[]; shortfalls: string[] }> {
  const { probe, transport, sharing } = context;
  if (sharing?.role === 'builds') return { usable: [], shortfalls: [] };
  const { loader, devices } = await runProbe(probe, transport, { signal });
  const ofLoader = loaderShortfall(loader.version, transport.os);
  if (ofLoader) return { usable: [], shortfalls: [ofLoader] };
  return {
    usable: devices.filter((it) => !deviceShortfall(it)).map(({ index: _, ...device }) => device),
    shortfalls: devices.flatMap((it) => deviceShortfall(it) ?? []),
  };
}

/** Those that an agent starts with. Only one that is there to build needs none. */
export async function firstDevices(listing: Listing): Promise<Device[]> {
  const { usable, shortfalls } = await listDevices(listing);
  if (usable.length === 0 && listing.context.sharing?.role !== 'builds') {
    throw new LabError(
      shortfalls.join(' ') ||
        'This machine has no Vulkan device. `vklab doctor` says what it lacks.',
    );
  }
  for (const reason of shortfalls) listing.logger.warn({ reason }, 'a device is left out');
  return usable;
}

/**
 * Follows a driver update, but goes on offering a GPU that has vanished. Its tasks then fail as the
 * lab's fault, where otherwise a software device could quietly take its place and pass them.
 */
export async function refreshDevices(listing: Listing, known: Device[]): Promise<Device[]> {
  const { logger, signal } = listing;
  try {
    const { usable: present } = await listDevices(listing);
    if (present.length >= known.length) return present;
    logger.warn({ present: present.map(({ name }) => name) }, 'a device has vanished');
  } catch (error) {
    signal.throwIfAborted();
    logger.warn({ reason: messageOf(error) }, 'cannot list the devices');
  }
  return known;
}
