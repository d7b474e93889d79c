import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isHardware } from '../../core/devices/device.ts';
import type { ListedDevice } from '../devices/probe.ts';
import { type Mount, readOnly } from './mounts.ts';

const NVIDIA = 0x10de;

/** Where drivers look up which device a file stands for. */
const SYSFS = ['/sys/bus', '/sys/class', '/sys/dev/char', '/sys/devices', '/sys/module/nvidia'];

/** Shared by all of NVIDIA's cards, each of which also has a numbered file. */
const NVIDIA_SHARED = /^nvidia(ctl|-modeset|-uvm)$/;

/** Adreno and Mali under their makers' own drivers. */
const SYSTEM_ON_CHIP = /^(kgsl-3d|mali)\d+$/;

const RENDER_NODE = /^renderD\d+$/;

/** What a driver needs of /dev and /sys to reach this GPU. Without a PCI address it is any GPU. */
export async function gpuFiles(device: ListedDevice, root = '/'): Promise<Mount[]> {
  if (!isHardware(device)) return [];
  const { pci, vendorId } = device;
  const namesIn = async (folder: string, pattern: RegExp): Promise<string[]> => {
    const names = await readdir(join(root, folder)).catch(() => []);
    return names.filter((name) => pattern.test(name));
  };
  const drm = pci ? `/sys/bus/pci/devices/${pci}/drm` : '/dev/dri';
  const files = (await namesIn(drm, RENDER_NODE)).map((name) => `dri/${name}`);
  if (!pci) files.push(...(await namesIn('/dev', SYSTEM_ON_CHIP)));
  if (vendorId === NVIDIA) {
    const card = new RegExp(`^nvidia${(await nvidiaMinor(root, pci)) ?? '\\d+'}$`);
    files.push(...(await namesIn('/dev', NVIDIA_SHARED)), ...(await namesIn('/dev', card)));
  }
  const nodes = files.map((name): Mount => ({ path: `/dev/${name}`, access: 'device' }));
  return [...SYSFS.map(readOnly), ...nodes];
}

async function nvidiaMinor(root: string, pci: string | undefined): Promise<string | undefined> {
  if (!pci) return undefined;
  const file = join(root, 'proc/driver/nvidia/gpus', pci, 'information');
  const information = await readFile(file, 'utf8').catch(() => '');
  return /^Device Minor:\s*(\d+)/m.exec(information)?.[1];
}
