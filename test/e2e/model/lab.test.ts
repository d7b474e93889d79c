import { cp, mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { create } from 'tar';
import { expect, test } from 'vitest';
import { LLAMA_TOOLS } from '../../../core/ggml/llama-tools.ts';
import { createTestLab, reportOf, urlOf } from '../lab/test-lab.ts';

const testLab = await createTestLab();
const { repo } = testLab;
const vklab = (...args) => testLab.start('lab', args);

const STAND_IN = fileURLToPath(new URL('../../fixtures/mini-llama', import.meta.url));

const CONFIG = `
model:
  models: [tiny-moe-q4_K]
  matrix: { fa: [1, 0], ngl: all, nkvo: 0, kv: f16, ctx: 64, batch: 64, ubatch: 64 }
  requests: 12
nightly: { suites: [model] }
targets:
  models: { suites: [model] }
`;

/** An archive of the stand-in's tools, as they are once built. */
async function release(name: string, build: object) {
  const folder = join(testLab.folder, name);
  await mkdir(folder);
  for (const tool of LLAMA_TOOLS) await cp(join(STAND_IN, 'tool.sh'), join(folder, tool));
  for (const file of ['main.mjs', 'script.mjs']) await cp(join(STAND_IN, file), join(folder, file));
  await writeFile(join(folder, 'build.json'), JSON.stringify(build));
  await create({ file: `${folder}.tar.gz`, cwd: testLab.folder, gzip: true }, [name]);
  return `${folder}.tar.gz`;
}

await urlOf(testLab.launch('lab', ['up', '--port', '0']));
const [{ name }] = JSON.parse(
  (await testLab.launch('lab', ['devices', '--json']).ending).stdout,
).devices;

test('a target runs an archive in place of builds, with another backend as its control', async () => {
  const faults = [{ does: 'throw', when: 'GGML_VK_PREFER_HOST_MEMORY' }];
  const archive = await release('vulkan', { gpus: { Vulkan0: name }, faults });
  const control = { archive: await release('sycl', { gpus: { SYCL0: 'Arc' }, faults: [] }) };
  const targets = {
    released: { suites: 'model', model: { archive, control } },
    tampered: { suites: 'model', model: { archive: `${archive}#sha256=${'0'.repeat(64)}` } },
  };
  const { commit } = await repo.commit({ 'vklab.yml': JSON.stringify({ targets }) });
  const sides = ['--base', commit, '--head', commit, '--head-env', 'GGML_VK_PREFER_HOST_MEMORY=1'];
  const oneCase = ['-o', 'SMOKE', '-p', 'dense-f32.*nkvo=1'];

  const { jobs } = await reportOf(vklab('run', ...sides, ...oneCase, '--json'), 1);
  const [released, tampered] = Object.keys(targets).map(
    (it) => jobs.find(({ target }) => target === it).result,
  );
  expect(released.builds).toEqual({});
  expect(released.explanations).toMatchObject([
    {
      finding: { summary: expect.stringContaining('The control, SYCL0, passes it') },
      command: expect.stringContaining(`vklab compare ${archive} ${archive} --suite model`),
    },
  ]);
  expect(tampered).toMatchObject({
    verdict: 'unjudged',
    reason: expect.stringContaining('its SHA-256 is'),
  });
});

test('the suite says that a ggml checkout is not enough', async () => {
  const sides = ['--base', 'planted', '--head', 'planted'];
  const { jobs } = await reportOf(vklab('run', ...sides, '--suite', 'model', '--json'), 3);
  expect(jobs).toMatchObject([
    { attempts: 0, result: { reason: expect.stringContaining('needs llama.cpp') } },
  ]);
});

test('models are checked in a sandbox, and a night names the commit that broke one', async () => {
  const build = (...faults) => ({
    'build.json': JSON.stringify({ gpus: { Vulkan0: name }, faults }),
  });
  await cp(STAND_IN, repo.folder, { recursive: true });
  const { commit: good } = await repo.commit({ 'vklab.yml': CONFIG, ...build() });
  await repo.commit({ 'README.md': 'Tiny.' });
  const fault = { does: 'diverge', when: '-fa on' };
  const { commit: culprit } = await repo.commit(build(fault), 'Skip the mask');
  await repo.commit({ 'README.md': 'Very tiny.' });

  const sides = ['--base', good, '--head', good, '--head-env', 'GGML_VK_DISABLE_F16=1'];
  const contained = await reportOf(vklab('run', ...sides, '--untrusted', '--json'), 0);
  expect(contained.jobs[0].result).toMatchObject({ counts: { passed: 8 }, leftOut: [] });

  const { stdout, exitCode } = await vklab('run', '--nightly', '--base', good).ending;
  expect(exitCode, stdout).toBe(1);
  expect(stdout).toMatch(/OUTPUT\(model=tiny-moe-q4_K,ngl=all,fa=1,.*KL divergence is 0.412/s);
  expect(stdout).toMatch(new RegExp(`${culprit.slice(0, 9)}.*Skip the mask`));
});
