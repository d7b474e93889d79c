import { expect, it } from 'vitest';
import { matchesSelector, namesSoftware } from '../../../core/devices/selector.ts';

const host = { os: 'linux', arch: 'x64' };
const arc = {
  name: 'Intel(R) Arc(TM) B580 Graphics',
  type: 'discrete',
  vendorId: 0x8086,
  driver: { name: 'Intel open-source Mesa driver', info: 'Mesa 25.1.4' },
  extensions: ['VK_KHR_cooperative_matrix', 'VK_EXT_memory_budget'],
};

it.each([
  [{}, true],
  [{ vendor: 'intel', type: 'discrete', os: 'linux', arch: 'x64' }, true],
  [{ vendor: 'amd' }, false],
  [{ type: 'integrated' }, false],
  [{ os: 'win32' }, false],
  [{ arch: 'arm64' }, false],
  [{ name: 'arc(tm)' }, true],
  [{ name: 'Arc*B5?0' }, true],
  [{ name: 'B580*Arc' }, false],
  [{ name: 'B5.0' }, false],
  [{ driver: 'mesa 25.*' }, true],
  [{ driver: 'mesa 24.*' }, false],
  [{ extensions: ['vk_khr_cooperative_matrix'] }, true],
  [{ extensions: ['VK_KHR_cooperative_matrix', 'VK_NV_cooperative_matrix2'] }, false],
])('%j fits an Arc B580: %s', (selector, expected) => {
  expect(matchesSelector(selector, arc, host)).toBe(expected);
});

it('knows lavapipe by both of its names', () => {
  const device = { ...arc, driver: { name: 'llvmpipe', info: 'Mesa 25.1.4' } };
  expect(matchesSelector({ driver: 'Lavapipe' }, device, host)).toBe(true);
});

it.each([
  [{ type: 'cpu' }, true],
  [{ name: 'LLVMpipe*' }, true],
  [{ driver: 'lavapipe' }, true],
  [{ driver: 'mesa' }, false],
  [{ name: '*', os: 'linux' }, false],
])('%j names a software device: %s', (selector, expected) => {
  expect(namesSoftware(selector)).toBe(expected);
});
