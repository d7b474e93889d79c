import { expect, test } from 'vitest';
import { gpuFiles } from '../../../agent/sandbox/gpu-files.ts';
import { GEFORCE, RADEON } from '../../support/fleet.ts';
import { writeFiles } from '../../support/git.ts';
import { scratchFolder } from '../../support/vklab.ts';

const NODES = 'dri/card0 dri/renderD128 dri/renderD129 kgsl-3d0 nvidia0 nvidia1 nvidiactl sda';

const MACHINE = {
  ...Object.fromEntries(NODES.split(' ').map((name) => [`dev/${name}`, ''])),
  'sys/bus/pci/devices/0000:03:00.0/drm/card0': '',
  'sys/bus/pci/devices/0000:03:00.0/drm/renderD129': '',
  'proc/driver/nvidia/gpus/0000:41:00.0/information': 'IRQ: \t 90\nDevice Minor: \t 1\n',
};

test.each([
  ['a card', { ...RADEON, pci: '0000:03:00.0' }, ['dri/renderD129']],
  ["one of NVIDIA's cards", { ...GEFORCE, pci: '0000:41:00.0' }, ['nvidiactl', 'nvidia1']],
  ['a GPU with no address', RADEON, ['dri/renderD128', 'dri/renderD129', 'kgsl-3d0']],
  ['a software device', { ...RADEON, type: 'cpu' }, []],
])('the device files of %s', async (_, device, expected) => {
  const root = await scratchFolder();
  await writeFiles(root, MACHINE);
  const nodes = (await gpuFiles(device, root)).filter(({ access }) => access === 'device');
  expect(nodes.map(({ path }) => path)).toEqual(expected.map((name) => `/dev/${name}`));
});
