import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BACKEND_SOURCE, EDITS, MINI_CASES } from '../../support/mini-ggml.ts';
import { createTestLab, expectRefusal, reportOf, urlOf } from '../lab/test-lab.ts';

const testLab = await createTestLab();
const { repo } = testLab;
const vklab = (...args) => testLab.start('lab', args);

const CONFIG = `
nightly:
  schedule: 30 2 * * *
  timezone: Europe/Sofia
  variants: [validation]
  slice: 1800
  timing: { ops: ROLL, budget: 3 }
`;

/** ROLL begins its command buffer with a flag that Vulkan does not have. Its results stay right. */
const MISUSE = {
  [BACKEND_SOURCE]: (text) =>
    text.replace(
      'CHECK(vkBeginCommandBuffer',
      'if (node.op == GGML_OP_ROLL) begin.flags = 0x4000;\n    $&',
    ),
};

test('nights of a checkout, on an embedded lab and then on one that follows it', async () => {
  const { commit: first } = await repo.commit({ 'vklab.yml': CONFIG });
  await repo.edit({ 'vklab.yml': 'an edit that no night sees' });
  const run = await reportOf(vklab('run', '--nightly', '--json'), 0);
  await repo.git('restore', 'vklab.yml');
  const counts = { passed: MINI_CASES.passed, 'not-run': 0 };
  expect(run).toMatchObject({ trigger: 'nightly', head: { commit: first } });
  expect(
    Object.fromEntries(run.jobs.map((job) => [`${job.target} ${job.suite}`, job])),
  ).toMatchObject({
    'default ops': { slices: { done: 2, total: 2 }, result: { counts } },
    'default/validation ops': { result: { counts } },
    'default timing': {
      base: { commit: first },
      result: { timings: [{ name: expect.stringMatching(/^ROLL/) }] },
    },
  });

  await urlOf(vklab('up', '--port', '0'));
  const following = await vklab('nights', 'follow', '.').ending;
  expect(following.stdout).toContain('The nights of mini-ggml follow main');
  await repo.commit(EDITS.breakScale, 'Add a quarter');
  await repo.commit(MISUSE, 'Flag the rolls');
  const { exitCode, stdout } = await vklab('run', '--nightly', '--suite', 'ops').ending;
  expect(exitCode, stdout).toBe(1);
  expect(stdout).toMatch(/On default and default\/validation\n.*SCALE/s);
  expect(stdout).toMatch(/On default\/validation\n.*ROLL.*VUID-VkCommandBufferBeginInfo-flags/s);

  const { stdout: listing } = await vklab('nights', 'list', 'mini-ggml').ending;
  expect(listing).toMatch(/30 2 \* \* \* in Europe\/Sofia.*Regression.*Pass/s);
  await expectRefusal(vklab('run', '--nightly', '--head', 'planted'), 'is not its tip');

  const shallow = join(testLab.folder, 'shallow');
  await repo.git('clone', '--quiet', '--depth=1', `file://${repo.folder}`, shallow);
  await repo.git('-C', shallow, 'remote', 'remove', 'origin');
  await expectRefusal(vklab('run', '--nightly', '--repo', shallow), 'git fetch --unshallow');
});

test('a night takes no variables of its own', async () => {
  const { exitCode, stderr } = await vklab('run', '--nightly', '--env', 'A=1').ending;
  expect(stderr).toContain("'--nightly' cannot be used with option '--env");
  expect(exitCode).toBe(2);
});
