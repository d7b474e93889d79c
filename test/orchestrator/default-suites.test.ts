import { expect, test } from 'vitest';
import { checksOf } from '../../core/github/checks.ts';
import { script } from './scripted-judge.ts';
import { GGML, startLab } from './test-lab.ts';

const WHOLE_GGML = { ...GGML, 'ggml/include/ggml-backend.h': '' };

test('a fuzz job that finds no harness neither blocks a run nor passes one', async () => {
  const lab = await startLab();
  const agent = await lab.enrol();
  agent.profile.suites = ['ops', 'fuzz'];
  const judged = async (jobs, request) => {
    const run = await lab.submit(request);
    for (let done = 0; done < jobs; done++) {
      const lease = await agent.lease();
      const isFuzz = lease.spec.suite === 'fuzz';
      await lease.complete(isFuzz ? script('unjudged', { isInapplicable: true }) : script('pass'));
    }
    const finished = await lab.finished(run);
    return { ...finished, checks: checksOf({ run: finished }).map(({ state }) => state) };
  };

  expect(await judged(2, { base: WHOLE_GGML })).toMatchObject({
    verdict: 'pass',
    checks: ['pass', 'pass'],
    jobs: [
      { suite: 'ops', required: true },
      { suite: 'fuzz', required: false, result: { verdict: 'unjudged' } },
    ],
  });
  expect(await judged(1, { base: WHOLE_GGML, options: { suites: ['fuzz'] } })).toMatchObject({
    verdict: 'unjudged',
    checks: ['unjudged', 'unjudged'],
  });
  expect(await judged(1, { base: GGML })).toMatchObject({
    verdict: 'pass',
    jobs: [{ suite: 'ops' }],
    notes: [expect.stringContaining('The fuzz suite did not run')],
  });
});
