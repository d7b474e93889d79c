import { expect, test } from 'vitest';
import { devicesMeant } from '../../../core/devices/selector.ts';

const devices = [
  { index: 0, name: 'NVIDIA GeForce RTX 4090' },
  { index: 1, name: 'llvmpipe (LLVM 15.0.6, 256 bits)' },
];

test.each([
  ['0', [0]],
  [' 1 ', [1]],
  ['4', []],
  ['15', []],
  ['4090', [0]],
  ['LLVMpipe', [1]],
  ['v', [0, 1]],
])('"%s" means the devices %j', (wanted, indexes) => {
  expect(devicesMeant(devices, wanted).map(({ index }) => index)).toEqual(indexes);
});
