import type { Logger } from 'pino';
import type { Device } from '../../core/devices/device.ts';
import { deviceShortfall, loaderShortfall } from '../../core/devices/ggml-requirements.ts';
import { LabError, messageOf } from '../../core/errors.ts';
import { type DeviceAccess, probeHost } from './unpacked-drivers.ts';

interface InventoryContext extends DeviceAccess {
  logger: Logger;
  signal: AbortSignal;
}

/** The devices that ggml can use, and why it can't use the others. */
async function listDevices(
  context: InventoryContext,
  known?: Device[],
): Promise<{ usable: Device[]; shortfalls: string[] }> {
  // A driver that does not start is logged once, and not after every poll.
  const logger = known ? undefined : context.logger;
  const { loader, devices } = await probeHost(context, { signal: context.signal, known, logger });
  const ofLoader = loaderShortfall(loader.version, context.transport.os);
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
    const { usable: present } = await listDevices(context, known);
    if (present.length >= known.length) return present;
    logger.warn({ present: present.map(({ name }) => name) }, 'a device has vanished');
  } catch (error) {
    signal.throwIfAborted();
    logger.warn({ reason: messageOf(error) }, 'cannot list the devices');
  }
  return known;
}
