import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { fingerprintOf } from '../../../core/layer/spirv.ts';
import { BACKEND_SOURCE, EDITS, SCALE_SHADER } from '../../support/mini-ggml.ts';
import { createTestLab, reportOf, urlOf } from '../lab/test-lab.ts';

const CONFIG = `
nightly: { suites: ops, variants: [] }
targets:
  plain: {}
  small: { twin: mtt-x300 }
`;

const { folder, repo, launch, start } = await createTestLab();
await repo.commit({ 'vklab.yml': CONFIG });
await urlOf(launch('lab', ['up', '--port', '0']));
const run = (...args: string[]) => start('lab', ['run', '--json', ...args]);

/** 20 KiB of shared memory, which lavapipe has and the MTT X300 has not. */
const stageInSharedMemory = (shader: string) =>
  shader
    .replace('void main()', 'shared float staged[5120];\n\nvoid main()')
    .replace('D(i) = A(i)', 'staged[i % 5120] = A(i);\n    D(i) = staged[i % 5120]');

test("a twin's target refuses a shader that the plain one runs, in the sandbox", async () => {
  await repo.branch('greedy', {
    [SCALE_SHADER]: stageInSharedMemory,
    'src/ggml-vulkan/vulkan-shaders/roll.comp': (text) => text.replace('D(i) =', 'D(i % p.n) ='),
    'vklab.yml': 'targets: { plain: { env: { VKLAB_LAYER_FAULTS: create-device } } }',
  });

  const report = await reportOf(run('--head', 'greedy', '--untrusted', '-o', 'SCALE'), 1);

  const [plain, small] = report.jobs;
  expect(plain.result).toMatchObject({ verdict: 'pass', notes: [] });
  expect(plain.twin ?? plain.result.twin).toBeUndefined();
  expect(small).toMatchObject({ twin: 'mtt-x300', result: { twin: { name: 'mtt-x300' } } });
  const [{ change, finding }] = small.result.explanations;
  expect({ change, ...finding }).toMatchObject({
    change: 'regressed',
    kind: 'device-limit',
    summary: expect.stringMatching(/refused `scale`.*20480/),
  });
  expect(report.shaders).toEqual({ ran: ['scale'], untested: ['roll'], unsure: [] });

  const saved = join(folder, 'lab', 'shaders');
  const module = (await readdir(saved)).find((name) => name.endsWith('.spv'));
  expect(fingerprintOf(await readFile(join(saved, module))).key).toBe(finding.shader.key);
});

test('a shader that the last night dispatched is missed once head no longer does', async () => {
  const dropRoll = (text: string) =>
    text.replace('return strcmp(node.type', 'return node.op != GGML_OP_ROLL && strcmp(node.type');
  await repo.branch('no-roll', { ...EDITS.harmless, [BACKEND_SOURCE]: dropRoll });
  await reportOf(run('--nightly', '--target', 'plain'), 0);

  const { jobs } = await reportOf(run('--head', 'no-roll'), 1);

  // The twin has had no night of its own.
  expect(jobs.map(({ result }) => result.shaders.noLongerDispatched)).toEqual([['roll'], []]);
});
