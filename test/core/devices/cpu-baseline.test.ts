import { expect, test } from 'vitest';
import { DEFAULT_CONFIG, parseConfig } from '../../../core/config/config.ts';
import {
  baselineMet,
  baselineOf,
  libcServes,
  recipeForHost,
} from '../../../core/devices/cpu-baseline.ts';

const argumentsOf = (yaml) => parseConfig(`build:\n  ${yaml}`).build.cmakeArgs;

test.each([
  ['target: test-backend-ops', 'x86-64-v3', 'armv8-a'],
  ['cpu: X86-64-V2', 'x86-64-v2', 'armv8-a'],
  ['cpu: [x86-64, armv8.2-a+dotprod+fp16]', 'x86-64', 'armv8.2-a+dotprod+fp16'],
  ['cmake-args: -DGGML_AVX512:BOOL=on', 'x86-64-v4', 'armv8-a'],
  ['cmake-args: -DGGML_AVX2=OFF', 'x86-64-v3', 'armv8-a'],
  ['cmake-args: -DGGML_NATIVE=ON', 'native', 'native'],
])('`%s` compiles for %s and %s', (yaml, x64, arm64) => {
  expect(['x64', 'arm64'].map((arch) => baselineOf(argumentsOf(yaml), arch))).toEqual([x64, arm64]);
});

test('a baseline that vklab does not know is refused with its line', () => {
  expect(() => argumentsOf('cpu: x86-64-v5')).toThrow(/line 2.*build\.cpu.*did you mean/s);
});

test('a CPU meets the highest baseline of which it lacks nothing', () => {
  const ivyBridge = ['sse2', 'sse4_2', 'popcnt', 'avx', 'f16c'];
  expect(baselineMet(ivyBridge, 'x64')).toBe('x86-64-v2');
  expect(baselineMet([...ivyBridge, 'avx2', 'bmi2', 'fma'], 'x64')).toBe('x86-64-v3');
  expect(baselineMet(['fp', 'asimd', 'crc32'], 'arm64')).toBe('armv8-a');
  expect(baselineMet([], 'x64')).toBeUndefined();
});

test('a recipe is held down to a lesser CPU, and left alone for any other', () => {
  const { build } = DEFAULT_CONFIG;
  for (const cpu of ['x86-64-v3', 'x86-64-v4', undefined]) {
    expect(recipeForHost(build, { arch: 'x64', cpu })).toBe(build);
  }
  const { cmakeArgs } = recipeForHost(build, { arch: 'x64', cpu: 'x86-64-v2' });
  expect(cmakeArgs).toEqual(expect.arrayContaining(['-DGGML_SSE42=ON', '-DGGML_AVX2=OFF']));
  expect(baselineOf(cmakeArgs, 'x64')).toBe('x86-64-v2');

  const unlisted = { ...build, cmakeArgs: ['-DGGML_CPU_ARM_ARCH=armv9-a'] };
  const held = recipeForHost(unlisted, { arch: 'arm64', cpu: 'armv8-a' });
  expect(baselineOf(held.cmakeArgs, 'arm64')).toBe('armv8-a');
});

test.each([
  ['glibc 2.9', 'glibc 2.36', true],
  ['glibc 2.36', 'glibc 2.36', true],
  ['glibc 2.39', 'glibc 2.36', false],
  ['glibc 2.36', 'not glibc', false],
  ['glibc 2.36', undefined, true],
])('what is built for %s starts under %s: %s', (built, present, serves) => {
  expect(libcServes(built, present)).toBe(serves);
});
