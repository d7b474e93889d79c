import { expect, test } from 'vitest';
import { startArmBoard } from '../../support/arm-board.ts';
import { startEmptyLab } from '../../support/empty-lab.ts';
import { MINI_CASES } from '../../support/mini-ggml.ts';
import { createTestLab, reportOf } from '../lab/test-lab.ts';

const testLab = await createTestLab();

test('the probe, the layer and a bundle are cross-compiled for an Arm board, and run there', async () => {
  const [board, lab] = await Promise.all([startArmBoard(), startEmptyLab(testLab)]);
  const agent = lab.startAgent(board.flags, { VKLAB_PROBE: '', VKLAB_LAYER: '' });
  await agent.says(/waiting for tasks/);

  // One tree for both sides, since each process takes qemu seconds.
  const run = lab.command('run', '--base', 'main', '--head', 'main', '-o', 'SCALE');
  const [job] = (await reportOf(run, 0)).jobs;
  expect(job.class).toMatch(/linux arm64$/);
  expect(job.result.counts.passed).toBe(MINI_CASES.scale);
  expect(job.result.shaders).toMatchObject({ dispatched: 1 });
});
