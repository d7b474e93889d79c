import getPort from 'get-port';
import { expect, test, vi } from 'vitest';
import { EDITS, MINI_CASES, SCALE_SHADER } from '../../support/mini-ggml.ts';
import { createTestLab, expectRefusal, PATIENCE, urlOf } from '../lab/test-lab.ts';
import { startEmulatedGithub, WHERE } from './emulated-github.ts';

const { repo, start } = await createTestLab();

test('a pull request goes red with the explanation, and green when it is fixed', async () => {
  const port = String(await getPort({ host: '127.0.0.1' }));
  const github = await startEmulatedGithub(repo, `http://127.0.0.1:${port}`);
  const { rest } = github;
  await urlOf(start('lab', ['up', '--port', port], github.variables));
  await expectRefusal(start('lab', ['github', 'setup']), 'set by VKLAB_GITHUB_APP_ID');

  const checksOf = (ref, conclusion) =>
    vi.waitFor(async () => {
      const { data } = await rest.checks.listForRef({ ...WHERE, ref, filter: 'all' });
      const checks = data.check_runs.toSorted((a, b) => a.name.localeCompare(b.name));
      expect(checks).toMatchObject([
        { name: 'vklab', conclusion },
        { name: 'vklab / default', conclusion },
      ]);
      return checks;
    }, PATIENCE);
  const commentSaying = (text) =>
    vi.waitFor(async () => {
      const { data } = await rest.issues.listComments({ ...WHERE, issue_number: 1 });
      expect(data).toMatchObject([{ body: expect.stringContaining(text) }]);
    }, PATIENCE);

  await github.push('main');
  const planted = await github.push('planted');
  const opening = { ...WHERE, title: 'Speed up SCALE', head: 'planted', base: 'main' };
  const { data: pull } = await rest.pulls.create(opening);
  const [{ output }] = await checksOf(planted, 'failure');
  expect(output.title).toMatch(/^Regression: .*SCALE/);
  expect(output.summary).toMatch(/^## Regression.*SCALE\(.*To reproduce.*Device: `llvmpipe/s);
  await commentSaying('SCALE(');

  await repo.git('switch', '--quiet', 'planted');
  const push = async (edits) => {
    await repo.commit(edits);
    const sha = await github.push('planted');
    await github.synchronize(pull, sha);
    return sha;
  };
  const [unbuilt] = await checksOf(await push(EDITS.shaderError), 'failure');
  const annotations = await rest.checks.listAnnotations({ ...WHERE, check_run_id: unbuilt.id });
  const lines = (await repo.git('show', `HEAD:${SCALE_SHADER}`)).split('\n');
  const start_line = lines.findIndex((line) => line.includes('undeclared_factor')) + 1;
  expect(annotations.data.check_annotations[0]).toMatchObject({ path: SCALE_SHADER, start_line });

  await repo.git('checkout', 'main', '--', SCALE_SHADER);
  const [fixed] = await checksOf(await push(EDITS.harmless), 'success');
  expect(fixed.output.title).toBe(`Pass: ${MINI_CASES.passed} cases passed, and none regressed.`);
  await commentSaying('## Pass');
});
