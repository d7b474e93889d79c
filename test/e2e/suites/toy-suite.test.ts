import { copyFile, mkdir, readFile, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { launchChromium } from '../../support/chromium.ts';
import { MINI_CASES } from '../../support/mini-ggml.ts';
import { signIn, visit } from '../dashboard/visitor.ts';
import { createTestLab, expectRefusal, reportOf, urlOf } from '../lab/test-lab.ts';
import { packageWithToySuite, TOY } from './toy-package.ts';

const { folder, repo, start } = await createTestLab(await packageWithToySuite());

test('the compiler accepts the toy suite, and names what another one leaves out', async () => {
  const project = join(folder, 'tsconfig.json');
  const files = [TOY, join(folder, 'lacking.mts')];
  await writeFile(
    files[1],
    `import type { Suite } from '${resolve('core/engine/suite.ts')}';
    import { censusSuite } from '${TOY}';
    const { loadLogic, needsQuietHost, ...lacking } = censusSuite;
    export const suite: Suite = lacking;`,
  );
  const compilerOptions = { typeRoots: [resolve('node_modules/@types')] };
  const settings = { extends: resolve('tsconfig.json'), compilerOptions, include: [], files };
  await writeFile(project, JSON.stringify(settings));

  const { stdout } = await execa('tsc', ['-p', project], { preferLocal: true, reject: false });

  expect(stdout.match(/error TS.*/g)).toEqual([
    expect.stringMatching(/: needsQuietHost, loadLogic$/),
  ]);
});

test("the toy suite's option has a flag, a key and a line in the reference", async () => {
  const printed = async (...args) => (await start('cli', args).ending).stdout;

  expect(await printed('run', '--help')).toMatch(/Census:\s+--most-lost <n>/);
  expect(await printed('config', 'reference')).toContain(
    '| `census.most-lost` | `mostLost` | `1` |',
  );
  await expectRefusal(start('cli', ['run', '--most-lost', '2']), 'need --suite census');
});

test('it runs in a lab, by the config or by flags, and the dashboard shows it', async () => {
  await repo.commit({
    'vklab.yml': 'targets: { toy: { suites: census, census: { most-lost: 2 } } }',
  });
  await repo.branch('pruned', {
    'tests/test-backend-ops.cpp': (text) => text.replace(/^ +\{GGML_OP_SCALE,.*\n/gm, ''),
  });
  const url = await urlOf(start('lab', ['up', '--port', '0']));
  const command = ['run', '--head', 'pruned', '--json'];
  const { total, scale } = MINI_CASES;
  const counts = `Head lists ${total - scale} of ${total} cases`;

  const red = await reportOf(start('lab', command), 1);
  const green = await reportOf(
    start('lab', [...command, '--suite', 'census', '--most-lost', '9']),
    0,
  );

  expect([red, green].map(({ jobs }) => jobs.map(({ result }) => result.reason))).toEqual([
    [`${counts}, and may lose 2.`],
    [`${counts}, and may lose 9.`],
  ]);
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const { page } = await visit(browser, `${url}/runs/${red.id}`);
  await signIn(page, (await readFile(join(folder, 'lab/tokens/admin'), 'utf8')).trim());
  await page.getByRole('link', { name: 'toy census' }).first().click();
  await page.waitForURL(`**/jobs/${red.jobs[0].id}`);
  await page.getByText(`${counts}, and may lose 2.`).first().waitFor();
});

test('it judges two builds with no lab', async () => {
  const program = resolve('test/fixtures/paper-ggml/tests/test-backend-ops');
  const sides = { base: 'A(n=1) OK\nA(n=2) OK\nA(n=3) OK\n', head: 'A(n=1) OK\n' };
  for (const [side, cases] of Object.entries(sides)) {
    await mkdir(join(folder, side));
    await writeFile(join(folder, side, 'cases.txt'), cases);
    await copyFile(program, join(folder, side, 'test-backend-ops'));
  }
  const builds = Object.keys(sides).map((side) => join(folder, side));

  const { exitCode, stdout } = await start('cli', ['compare', ...builds, '--suite', 'census'])
    .ending;

  expect(stdout).toContain('Head lists 1 of 3 cases, and may lose 1.');
  expect(exitCode).toBe(1);
});
