import { isLavapipe, isSoftware } from '../../core/devices/device.ts';
import { LabError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Variables } from '../../core/variables.ts';
import { type ListedDevice, runProbe, type VulkanLoader } from './probe.ts';
import {
  CURRENT_LAVAPIPE,
  type DeviceAccess,
  namesDrivers,
  type UnpackedDriver,
  withDriver,
} from './unpacked-drivers.ts';

/** How to make ggml use one GPU and no other. */
export interface DevicePin {
  device: ListedDevice;
  loader: VulkanLoader;
  env: Variables;
  /** Its variables go on top of `env`, with `withDriver`. */
  driver?: UnpackedDriver;
  backend: string;
  /** The `GGML_VK_VISIBLE_DEVICES` that shows the host's other GPUs too, after this one. */
  allGpus: string;
}

interface Pinning extends DeviceAccess {
  deviceId: string;
  /** The program's variables. They can choose drivers and reorder devices, so the probe gets them. */
  env: Variables;
  signal: AbortSignal;
}

/** Finds where a GPU stands in the loader's list now, and hides all others from ggml. */
export async function pinDevice({
  probe,
  transport,
  unpackedDrivers,
  deviceId,
  env,
  signal,
}: Pinning): Promise<DevicePin> {
  const isOverruled = deviceId === CURRENT_LAVAPIPE && namesDrivers(env);
  const driver = isOverruled ? undefined : unpackedDrivers?.().find(({ id }) => id === deviceId);
  const probing = { env: withDriver(env, driver, transport.env), signal };
  const { loader, devices } = await runProbe(probe, transport, probing);
  // An id has its PCI address only beside another card with that UUID, which a sandbox hides.
  const hasId = ({ id, pci }: ListedDevice): boolean => [id, `${id}@${pci}`].includes(deviceId);
  const device = driver ? devices[0] : devices.find(isOverruled ? isLavapipe : hasId);
  if (!device) {
    const listed = devices.map(({ name }) => name).join(', ') || 'no device';
    throw new LabError(`The GPU ${deviceId} is not there: Vulkan now lists ${listed}.`);
  }
  return {
    device,
    loader,
    env: { ...env, GGML_VK_VISIBLE_DEVICES: String(device.index) },
    driver,
    // ggml numbers the devices that it was shown from zero.
    backend: 'Vulkan0',
    allGpus: peersOf(device, devices)
      .map(({ index }) => index)
      .join(),
  };
}

/** A card that has two drivers counts once, and a software device joins only its like. */
function peersOf(device: ListedDevice, devices: ListedDevice[]): ListedDevice[] {
  const alike = [device, ...devices].filter((other) => isSoftware(other) === isSoftware(device));
  return [...groupBy(alike, ({ id, pci }) => pci ?? id).values()].map(([first]) => first);
}
