import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { bisectionSchema } from '../../../core/protocol/bisection.ts';
import { BACKEND_SOURCE, EDITS, MINI_CASES, SCALE_SHADER } from '../../support/mini-ggml.ts';
import { scratchFolder } from '../../support/vklab.ts';
import { createTestLab, expectRefusal, urlOf } from '../lab/test-lab.ts';

const testLab = await createTestLab();
const { repo } = testLab;
const vklab = (args, env = {}) => testLab.start('lab', args, env);

/** ROLL is wrong only under a setting of the driver's. */
const LATENT_BUG = {
  'vklab.yml': 'nightly: { suites: [ops], variants: [], slice: 86400 }',
  [BACKEND_SOURCE]: (text) =>
    text.replace(
      'memcpy(d, gpu.data + 2 * node.n, bytes);',
      '$&\n    if (node.op == GGML_OP_ROLL && getenv("MESA_NO_ERROR")) d[0] += 100;',
    ),
};

const STRICTER_COMPILER = `#!/bin/sh
case "$*" in
  --version) echo 'c++ 99' ;;
  *' -c '*/source/*) echo 'ggml.h:1:1: error: this is no longer allowed' >&2; exit 1 ;;
  *) exec c++ "$@" ;;
esac
`;

const { commit: good } = await repo.commit(LATENT_BUG);
await repo.commit({ 'README.md': 'Tiny.' });
await repo.commit(EDITS.shaderError, 'Mistype the factor');
await repo.commit({ [SCALE_SHADER]: (text) => text.replace('undeclared_factor', 'p.x') });
const { commit: culprit } = await repo.commit(EDITS.breakScale, 'Add a quarter');
await repo.commit({ 'README.md': 'Very tiny.' });
const short = (id) => id.slice(0, 9);

test('a night names the commit, and the next one on that commit the environment', async () => {
  const first = await vklab(['run', '--nightly', '--base', good]).ending;
  expect(first.exitCode, first.stderr).toBe(1);
  expect(first.stdout).toContain(`Open: ${MINI_CASES.scale} cases of SCALE fail on default`);
  expect(first.stdout).toContain(`Commit ${short(culprit)} is to blame: Add a quarter by vklab`);

  const second = await vklab(['run', '--nightly'], { MESA_NO_ERROR: '1' }).ending;
  expect(second.exitCode, second.stderr).toBe(1);
  expect(second.stdout).toMatch(/Open: 4 cases of ROLL fail.*The environment is to blame/s);
  expect(second.stdout).toMatch(/env\.MESA_NO_ERROR\W+unset\W+1/);
  expect(second.stdout).not.toMatch(/Commit \w+ is to blame/);
});

test('a compiler that can no longer build the last good commit is to blame', async () => {
  const compiler = join(await scratchFolder(), 'c++');
  await writeFile(compiler, STRICTER_COMPILER, { mode: 0o755 });
  const env = { MESA_NO_ERROR: '1', CXX: compiler };
  const { stdout, stderr } = await vklab(['run', '--nightly'], env).ending;
  expect(stdout, stderr).toMatch(/Open: The build fails.*The environment is to blame/s);
  expect(stdout).toMatch(/build\.compiler.*c\+\+ 99/);
});

test('vklab bisect steps over a commit that does not build, in an embedded lab', async () => {
  // The other lab knows the culprit by now, and would only confirm it.
  const bisecting = testLab.start('fresh-lab', ['bisect', '--good', good, '--json']);
  const { exitCode, stdout, stderr } = await bisecting.ending;
  expect(exitCode, stderr).toBe(1);
  const { causes, steps } = bisectionSchema.parse(JSON.parse(stdout));
  expect(causes).toMatchObject([{ blame: { kind: 'commit', commit: { id: culprit } } }]);
  expect(causes[0].symptoms).toHaveLength(MINI_CASES.scale);
  expect(steps.map(({ outcome }) => outcome)).toContain('does-not-build');
});

test('vklab bisect blames no commit on bad input, in a lab that is up', async () => {
  await urlOf(vklab(['up', '--port', '0']));
  const failing = await vklab(['bisect', '--good', culprit, '-o', 'SCALE']).ending;
  expect(failing.stdout).toContain(`The good commit, ${short(culprit)}, goes wrong too`);
  expect(failing.exitCode).toBe(2);
  const passing = await vklab(['bisect', '--good', good, '-o', 'ADD']).ending;
  expect(passing.stdout).toContain('did no worse than the good one');
  expect(passing.exitCode).toBe(0);

  await expectRefusal(vklab(['bisect', '--good', 'planted']), 'is not an ancestor');
  await expectRefusal(vklab(['bisect', '--good', 'nowhere']), 'Unknown ref "nowhere"');
  await expectRefusal(vklab(['bisect', '--good', good, '--suite', 'ops,timing']), 'one suite');
});
