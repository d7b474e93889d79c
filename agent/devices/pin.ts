import { isSoftware } from '../../core/devices/device.ts';
import { LabError } from '../../core/errors.ts';
import { groupBy } from '../../core/group-by.ts';
import type { Variables } from '../../core/variables.ts';
import type { Transport } from '../transports/transport.ts';
import { type ListedDevice, runProbe, type VulkanLoader } from './probe.ts';

/** How to make ggml use one GPU and no other. */
export interface DevicePin {
  device: ListedDevice;
  loader: VulkanLoader;
  env: Variables;
  backend: string;
  /** The `GGML_VK_VISIBLE_DEVICES` that shows the host's other GPUs too, after this one. */
  allGpus: string;
}

interface Pinning {
  probe: string;
  transport: Transport;
  deviceId: string;
  /** The program's variables. They can choose drivers and reorder devices, so the probe gets them. */
  env: Variables;
  signal: AbortSignal;
}

/** Finds where a GPU stands in the loader's list now, and hides all others from ggml. */
export async function pinDevice({
  probe,
  transport,
  deviceId,
  env,
  signal,
}: Pinning): Promise<DevicePin> {
  const { loader, devices } = await runProbe(probe, transport, { env, signal });
  // An id has its PCI address only beside another card with that UUID, which a sandbox hides.
  const device = devices.find(({ id, pci }) => [id, `${id}@${pci}`].includes(deviceId));
  if (!device) {
    const listed = devices.map(({ name }) => name).join(', ') || 'no device';
    throw new LabError(`The GPU ${deviceId} is not there: Vulkan now lists ${listed}.`);
  }
  return {
    device,
    loader,
    env: { ...env, GGML_VK_VISIBLE_DEVICES: String(device.index) },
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
