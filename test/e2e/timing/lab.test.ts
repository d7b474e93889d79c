import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { labFromEnvironment } from '../../../cli/client/environment.ts';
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
  await urlOf(start('lab', ['up', '--port', '0']));
  const csv = join(folder, 'timings.csv');
  const command = ['run', '--head', 'slow', '--json'];

  const { jobs } = await reportOf(start('lab', [...command, '--csv', csv]), 1);

  expect(jobs.map(({ result }) => result.verdict)).toEqual(['pass', 'regression']);
  for (const { result } of jobs) {
    expect(result.timings).toMatchObject([
      { name: expect.stringMatching(/^ROLL/), result: 'slower' },
      { name: expect.stringMatching(/^ADD/), result: expect.stringMatching(/same|inconclusive/) },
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
});
