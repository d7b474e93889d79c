import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dataFolder } from '../../cli/installation.ts';
import { prepareSample } from '../../cli/sample/repository.ts';
import { git } from '../support/git.ts';
import { scratchFolder, vklab } from '../support/vklab.ts';

/** Each is put first in the body of that function. */
const FAULTS = {
  ggml_vk_argmax: 'if (src0->ne[0] > 0) { raise(SIGSEGV); }',
  ggml_vk_roll: 'while (src0->ne[0] > 0) { pause(); }',
  ggml_backend_vk_device_supports_op: 'if (op->op == GGML_OP_ARANGE) { return false; }',
};

async function plantFaults(file: string) {
  let source = await readFile(file, 'utf8');
  for (const [name, fault] of Object.entries(FAULTS)) {
    const opening = new RegExp(`^(static )?(void|bool) ${name}\\(.*\\) \\{$`, 'm');
    expect(source).toMatch(opening);
    source = source.replace(opening, `$&\n    ${fault}`);
  }
  await writeFile(file, `#include <csignal>\n#include <unistd.h>\n${source}`);
}

test('a wrong result, a crash, a hang and dropped support in one patch are four findings', async () => {
  const sample = await prepareSample(dataFolder(process.env));
  const checkout = join(await scratchFolder(), 'mine');
  await git(join(checkout, '..'), 'clone', '--quiet', sample.repo, 'mine');
  await git(checkout, 'checkout', '--quiet', sample.planted);
  await plantFaults(join(checkout, 'src', 'ggml-vulkan', 'ggml-vulkan.cpp'));

  // Every hang is waited out several times, so only one of ROLL's cases is chosen.
  const selection = [
    '-o',
    'SCALE,ARGMAX,ROLL,ARANGE,SQR,DIAG',
    '-p',
    '^(?!shift0=)|^shift0=3,.*permute=0',
  ];
  const sides = ['--repo', checkout, '--base', sample.base];
  const { stdout, stderr, exitCode } = await vklab([
    'start',
    '--json',
    '--suite',
    'ops',
    '--scope',
    'all',
    ...sides,
    ...selection,
    '--hang-timeout',
    '6',
  ]);

  expect(exitCode, String(stderr)).toBe(1);
  const { explanations, counts, leftOut } = JSON.parse(String(stdout)).jobs[0].result;
  const findings = explanations.map(
    ({ cases, change, head }) => `${cases[0].split('(')[0]} ${change} ${head.outcome}`,
  );
  expect(findings.toSorted()).toEqual([
    'ARANGE lost-support unsupported',
    'ARGMAX regressed crashed',
    'ROLL regressed hung',
    'SCALE regressed failed',
  ]);
  expect(counts['not-run']).toBe(0);
  expect(counts.passed).toBeGreaterThan(0);
  expect(leftOut).toMatchObject([{ reason: expect.stringContaining('selection') }]);
});
