import { expect, test } from 'vitest';
import { classOf } from '../../../core/devices/classes.ts';
import { COMPILE_ONLY_GPUS, compileOnlyLabel } from '../../../core/devices/compile-only.ts';
import { uncoveredBy } from '../../../core/devices/coverage-gaps.ts';
import { isOneGpu } from '../../../core/devices/device.ts';
import { chooseDevices } from '../../../core/planning/device-choice.ts';
import { GEFORCE, HOST, LAVAPIPE, RADEON } from '../../support/fleet.ts';

const VENDOR_IDS = { freedreno: 0x5143, intel: 0x8086, radeon: 0x1002, asahi: 0x10005 };

const FAKED = COMPILE_ONLY_GPUS.filter(({ driver }) => driver in VENDOR_IDS).map((gpu) => ({
  ...RADEON,
  id: gpu.name,
  name: compileOnlyLabel(gpu.name),
  compileOnly: gpu.name,
  vendorId: VENDOR_IDS[gpu.driver],
  driver: { ...RADEON.driver, name: gpu.driver },
}));

function chosen(devices, selector, { executesNothing = true, hasTwin = false } = {}) {
  const enrolled = devices.map((device) => ({ device, host: HOST }));
  const request = { selectors: [selector, {}], suite: { executesNothing }, hasTwin };
  return chooseDevices(request, enrolled).map(({ device }) => device.id);
}

test.each([
  [{}, ['adreno-750', 'arc-a770', 'rdna3']],
  [{ os: 'linux' }, ['adreno-750', 'arc-a770', 'rdna3']],
  [{ vendor: 'amd' }, ['polaris', 'rdna3']],
  [{ vendor: 'apple' }, ['apple-m1']],
  [{ name: 'adreno*830' }, ['adreno-830']],
  [{ name: 'compiled' }, FAKED.map(({ id }) => id)],
  [{ name: '3090' }, [GEFORCE.id]],
  [{ name: 'lavapipe' }, [LAVAPIPE.id]],
])('a suite that executes nothing gets, for %o, %o', (selector, ids) => {
  expect(chosen([LAVAPIPE, GEFORCE, RADEON, ...FAKED], selector)).toEqual(ids);
});

test('no other device stands in for the default set', () => {
  expect(chosen([LAVAPIPE, GEFORCE], {})).toEqual([]);
});

test('a twin is imposed on a device that runs', () => {
  expect(chosen([LAVAPIPE, ...FAKED], {}, { hasTwin: true })).toEqual([LAVAPIPE.id]);
});

test.each([
  [{}, [LAVAPIPE.id]],
  [{ vendor: 'qualcomm' }, []],
  [{ name: 'compiled' }, []],
])('any other suite gets no compile-only device for %o', (selector, ids) => {
  expect(chosen([LAVAPIPE, ...FAKED], selector, { executesNothing: false })).toEqual(ids);
});

test('a compile-only device is never taken for that hardware', () => {
  const named = (id) => FAKED.find((device) => device.id === id);
  expect(uncoveredBy(FAKED)).toEqual(uncoveredBy([]));
  expect(classOf(named('rdna3'), HOST)).toContain('AMD RDNA 3 (compiled, not run)');
  expect(isOneGpu(named('rdna3'), RADEON)).toBe(false);
});

test('compile-only devices work in three lanes of nearly one length', () => {
  const lengths = FAKED.map((one) => FAKED.filter((other) => isOneGpu(one, other)).length);
  expect(new Set(lengths)).toEqual(new Set([3, 4]));
});
