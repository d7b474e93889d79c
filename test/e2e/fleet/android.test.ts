import { expect, test } from 'vitest';
import { startEmptyLab } from '../../support/empty-lab.ts';
import { onlyLavapipe } from '../../support/lavapipe.ts';
import { miniGgmlGate } from '../../support/mini-ggml.ts';
import { FINGERPRINT, STAND_IN_NDK, startPhone } from '../../support/phone/phone.ts';
import { createTestLab, expectPlantedBug, PATIENCE, reportOf } from '../lab/test-lab.ts';

const testLab = await createTestLab();

test('a phone is judged through adb: a disconnect is retried, and a crash has its tombstone', async () => {
  const phone = await startPhone({ env: await onlyLavapipe(testLab.folder) });
  const { command, startAgent, pause, logOf } = await startEmptyLab(testLab);
  const building = { ANDROID_NDK_HOME: STAND_IN_NDK, VKLAB_LAYER: '' };
  const agent = startAgent(['--adb', phone.serial], { ...phone.client, ...building });
  await agent.says(/has no sandbox.*"untrustedWork":"refused"[\s\S]*waiting for tasks/);

  const gate = miniGgmlGate(testLab.folder);
  const held = ['--env', `MINI_GGML_GATE=${gate.env.MINI_GGML_GATE}`];
  const run = command('run', '--head', 'planted', '-o', 'SCALE', ...held);
  await gate.reached();
  phone.unplug();
  await expect.poll(pause, PATIENCE).toMatch(/the phone is offline|adb lists no phone/);
  await gate.open();
  phone.plugIn();
  const report = await reportOf(run, 1);
  expectPlantedBug(report);
  expect(report.jobs).toMatchObject([
    { attempts: 2, class: expect.stringMatching(/android x64$/) },
  ]);

  const fault = ['--head-env', 'VKLAB_LAYER_FAULTS=compile-crash,shader=scale'];
  const order = ['--head', 'main', '-p', 'ne=.4096,1,1,1.,scale', '--twin', 'mtt-x300', ...fault];
  const crashed = await reportOf(command('run', ...order), 1);
  expect(await logOf(crashed.jobs[0])).toContain('| shared memory: 16384 |');
  const { explanations, environments } = crashed.jobs[0].result;
  expect(explanations[0].finding).toMatchObject({
    kind: 'driver-crash',
    shader: { name: 'scale', stage: 'compile', saved: true },
    lines: expect.arrayContaining([
      expect.stringMatching(/^signal 11 \(SIGSEGV\)/),
      expect.stringMatching(/^#\d+ pc [\da-f]+ {2}libggml-vulkan\.so/),
    ]),
  });
  expect(environments.head).toMatchObject({
    'host.os': 'android',
    'host.fingerprint': FINGERPRINT,
  });
});
