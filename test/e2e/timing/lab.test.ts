import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { labFromEnvironment } from '../../../cli/client/environment.ts';
import { launchChromium } from '../../support/chromium.ts';
import { matmuls, noisyTimes, simulateTiming } from '../../support/timing-simulation.ts';
import { expectAccessible, signIn, table, visit } from '../dashboard/visitor.ts';
import { createTestLab, reportOf, urlOf } from '../lab/test-lab.ts';

const { folder, repo, start } = await createTestLab();

const CONFIG = `
targets:
  advising: { suites: timing }
  blocking: { suites: timing, timing: { fail-over: 50 } }
`;

/** Xorshift never reaches zero, which no compiler knows. */
const SLOW_ROLL = `uint s = i + 1;
    for (uint k = 0; k < 60000; ++k) { s ^= s << 13; s ^= s >> 17; s ^= s << 5; }
    D(i + uint(s == 0)) =`;

test('a run over two targets finds a slowed shader on both, and the lab keeps its noise', async () => {
  await repo.commit({ 'vklab.yml': CONFIG });
  await repo.branch('slow', {
    'src/ggml-vulkan/vulkan-shaders/roll.comp': (text) => text.replace('D(i) =', SLOW_ROLL),
  });
  const url = await urlOf(start('lab', ['up', '--port', '0']));
  const csv = join(folder, 'timings.csv');
  const command = ['run', '--head', 'slow', '--json'];

  const { jobs } = await reportOf(start('lab', [...command, '-o', 'ADD,ROLL', '--csv', csv]), 1);

  expect(jobs.map(({ result }) => result.verdict)).toEqual(['pass', 'regression']);
  for (const { result } of jobs) {
    expect(result.timings).toMatchObject([
      { name: expect.stringMatching(/^ADD/), result: expect.stringMatching(/same|inconclusive/) },
      { name: expect.stringMatching(/^ROLL/), result: 'slower' },
    ]);
  }
  expect((await readFile(csv, 'utf8')).match(/^\w+ing,.*,slower,/gm)).toHaveLength(2);

  const later = await reportOf(start('lab', [...command, '--target', 'advising', '-o', 'ADD']), 0);
  const lab = await labFromEnvironment({ VKLAB_DATA_DIR: join(folder, 'lab') });
  const [first, next] = await Promise.all(
    [jobs[0], later.jobs[0]].map(({ id }) => lab.call('GET /api/jobs/:id', { id })),
  );
  expect(first.spec.policy).toMatchObject({ alpha: 0.005 });
  expect(Object.keys(next.spec.policy.noise)).toHaveLength(2);

  await expectMapOnPage(`${url}/jobs/${jobs[0].id}`);
});

/** Mini's ops have one perf case each, so the job's page is given a simulated job's timings. */
async function expectMapOnPage(address: string) {
  const cases = ['q4_K', 'f16'].flatMap((type) => matmuls(3, type));
  const ratios = { [cases[1]]: 1.25, [cases[5]]: 0.5 };
  const { timings } = simulateTiming({ cases, timeOf: noisyTimes(1, { noise: 0, ratios }) });
  const browser = await launchChromium();
  onTestFinished(() => browser.close());
  const { page } = await visit(browser, address);
  await page.route('**/timings', (route) => route.fulfill({ json: { timings } }));
  await signIn(page, (await readFile(join(folder, 'lab/tokens/admin'), 'utf8')).trim());

  const map = table(page, 'MUL_MAT by type and size');
  await map.waitFor();
  const rows = await map.getByRole('row').allInnerTexts();
  expect(rows.map((row) => row.split(/\s+/).join(' ').trim())).toEqual([
    'Type n=1 n=2 n=3',
    'f16 = = -50.0%',
    'q4_K = +25.0% =',
  ]);
  await expectAccessible(page);
}
