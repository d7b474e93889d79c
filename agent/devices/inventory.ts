import type { Logger } from 'pino';
import type { Device } from '../../core/devices/device.ts';
import { deviceShortfall, loaderShortfall } from '../../core/devices/ggml-requirements.ts';
import { LabError, messageOf } from '../../core/errors.ts';
import type { Transport } from '../transports/transport.ts';
import { runProbe } from './probe.ts';

interface InventoryContext {
  probe: string;
  transport: Transport;
  logger: Logger;
  signal: AbortSignal;
}

/** The devices that ggml can use, and why it can't use the others. */
async function listDevices({
  probe,
  transport,
  signal,
}: InventoryContext): Promise<{ usable: Device[]; shortfalls: string[] }> {
  const { loader, devices } = await runProbe(probe, transport, { signal });
  const ofLoader = loaderShortfall(loader.version, transport.os);
  if (ofLoader) return { usable: [], shortfalls: [ofLoader] };
  return {
    usable: devices.filter((it) => !deviceShortfall(it)).map(({ index: _, ...device }) => device),
    shortfalls: devices.flatMap((it) => deviceShortfall(it) ?? []),
  };
}

/** The devices that an agent starts with. It must have at least one. */
export async function firstDevices(context: InventoryContext): Promise<Device[]> {
  const { usable, shortfalls } = await listDevices(context);
  if (usable.length === 0) {
    throw new LabError(
      shortfalls.join(' ') ||
        'This machine has no Vulkan device. `vklab doctor` says what it lacks.',
    );
  }
  for (const reason of shortfalls) context.logger.warn({ reason }, 'a device is left out');
  return usable;
}

/**
 * Follows a driver update, but goes on offering a GPU that has vanished. Its tasks then fail as the
 * lab's fault, where otherwise a software device could quietly take its place and pass them.
 */
export async function refreshDevices(
  context: InventoryContext,
  known: Device[],
): Promise<Device[]> {
  const { logger, signal } = context;
  try {
    const { usable: present } = await listDevices(context);
    if (present.length >= known.length) return present;
    logger.warn({ present: present.map(({ name }) => name) }, 'a device has vanished');
  } catch (error) {
    signal.throwIfAborted();
    logger.warn({ reason: messageOf(error) }, 'cannot list the devices');
  }
  return known;
}
