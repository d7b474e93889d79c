import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { checkDevice } from '../../../agent/devices/health-check.ts';
import { runProbe } from '../../../agent/devices/probe.ts';
import { hostVariables } from '../../../agent/platforms/host-variables.ts';
import { localTransport } from '../../../agent/transports/local.ts';
import { LAYER_NAME } from '../../../core/layer/variables.ts';
import { NO_DRIVER, onlyLavapipe } from '../../support/lavapipe.ts';
import { sharedNativeParts } from '../../support/native.ts';
import { scratchFolder } from '../../support/vklab.ts';

const { signal } = new AbortController();

async function lavapipe() {
  const folder = await scratchFolder();
  const { VKLAB_PROBE: probe, VKLAB_LAYER: layer } = await sharedNativeParts(folder);
  const machine = { ...hostVariables(process.env), ...(await onlyLavapipe(folder)) };
  const [{ id }] = (await runProbe(probe, localTransport(machine))).devices;
  const check = (env = {}, program = probe) =>
    checkDevice({ probe: program, transport: localTransport({ ...machine, ...env }) }, id, signal);
  return {
    probe,
    check,
    checkWithFault: (fault) =>
      check({
        VK_ADD_LAYER_PATH: layer,
        VK_INSTANCE_LAYERS: LAYER_NAME,
        VKLAB_LAYER_FAULTS: fault,
      }),
    async checkByScript(text) {
      const file = join(folder, 'probe');
      await writeFile(file, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
      return check({}, file);
    },
  };
}

describe('the check', () => {
  test('passes a sound device, and fails one that is gone', async () => {
    const { check } = await lavapipe();
    expect(await check()).toEqual({
      outcome: 'passed',
      detail: 'It computed and copied correctly.',
    });
    expect(await check(NO_DRIVER)).toEqual({
      outcome: 'failed',
      detail: 'Vulkan does not list it.',
    });
  });

  test.each([
    ['device-lost', 'failed', /^The device was lost in vk/],
    ['create-device', 'failed', /^vkCreateDevice failed with VkResult -3/],
    ['compile-crash', 'failed', /^The probe ended with SIGSEGV/],
    ['out-of-memory', 'inconclusive', /^vkAllocateMemory found no free memory/],
  ])('with the fault %s is %s', async (fault, outcome, detail) => {
    const { checkWithFault } = await lavapipe();
    expect(await checkWithFault(fault)).toEqual({ outcome, detail: expect.stringMatching(detail) });
  });

  test('fails a device that accepts the work and leaves it undone', async () => {
    const { probe, checkByScript } = await lavapipe();
    const library = await idleDispatch();
    expect(await checkByScript(`LD_PRELOAD='${library}' exec '${probe}' "$@"`)).toEqual({
      outcome: 'failed',
      detail: expect.stringMatching(/^2621\d\d of 262144 results were wrong/),
    });
  });

  test('takes the word of a probe that is too old to compute', async () => {
    const { probe, checkByScript } = await lavapipe();
    expect(await checkByScript(`exec '${probe}'`)).toEqual({
      outcome: 'passed',
      detail: expect.stringContaining('too old'),
    });
  });
});

async function idleDispatch() {
  const library = join(await scratchFolder(), 'idle.so');
  const input = 'void vkCmdDispatch(void) {}';
  await execa('cc', ['-shared', '-fPIC', '-x', 'c', '-o', library, '-'], { input });
  return library;
}
