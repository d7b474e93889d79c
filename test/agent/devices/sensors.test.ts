import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { drmReading, readSensors } from '../../../agent/devices/sensors.ts';
import { localTransport } from '../../../agent/transports/local.ts';
import { scratchFolder } from '../../support/vklab.ts';

const NVIDIA_SMI = `#!/bin/sh
case $1 in
  --query-gpu=*)
    echo 'GPU-aa-01, NVIDIA L4, 210, 35, 0, Not Active, Not Active'
    echo 'GPU-bb-02, NVIDIA L4, 1980, 84, [N/A], Not Active, Active';;
  *) echo 'GPU-bb-02, /home/someone/trainer';;
esac`;

test('nvidia-smi is asked about the right one of two cards, or not believed', async () => {
  const folder = await scratchFolder();
  const read = (gpu) => readSensors(localTransport({ PATH: folder }), gpu, AbortSignal.any([]));
  expect(await read({ name: 'NVIDIA L4' })).toBeNull();
  await writeFile(join(folder, 'nvidia-smi'), NVIDIA_SMI, { mode: 0o755 });
  expect(await read({ name: 'NVIDIA L4' })).toBeNull();
  expect(await read({ name: 'NVIDIA L4', id: 'bb02-4' })).toEqual({
    clockMhz: 1980,
    celsius: 84,
    busyPercent: null,
    throttled: true,
    users: ['trainer'],
  });
});

test('sysfs tells of an Intel and an AMD card side by side', () => {
  const lines = [
    'card0/device/vendor:0x8086',
    'card1/device/vendor:0x1002',
    'card1/device/gpu_busy_percent:3',
    'card1/device/hwmon/hwmon4/temp1_input:61000',
    'card1/device/hwmon/hwmon4/freq1_input:2400000000',
    'card0/gt_act_freq_mhz:1300',
  ].map((line) => `/sys/class/drm/${line}`);
  expect(drmReading(lines, '0x1002')).toMatchObject({
    clockMhz: 2400,
    celsius: 61,
    busyPercent: 3,
  });
  expect(drmReading(lines, '0x8086')).toMatchObject({ clockMhz: 1300, celsius: null });
});
