import { describe, expect, it } from 'vitest';
import { casesOf } from '../../../support/script.js';
import { simulateCompare, simulateOps } from '../../../support/simulation.ts';

const suite = (count, deeds = {}, more = {}) => ({
  cases: casesOf('ADD', count, (n) => deeds[n]),
  ...more,
});
const early = 'ADD(type=f32,n=3)';

describe.each([1, 2])('with -j %i', (workers) => {
  const compare = (base, head, policy = {}) =>
    simulateCompare({ base, head, policy: { workers, ...policy } });

  it.each([
    ['a crash', suite(2500, { 2400: { does: 'crash', after: early } })],
    ['a wrong result', suite(2500, { 2400: { does: 'fail', after: early } })],
    ['a crash at exit', suite(2500, {}, { atExit: 1, exitAfter: early })],
  ])('blames %s whose cause lies far back in a large batch', (_, head) => {
    expect(compare(suite(2500), head).verdict).toBe('regression');
  });

  it('does not let a short budget turn a hang into a pass', () => {
    const head = {
      cases: casesOf('ADD', 400, (n) => (n === 20 ? { does: 'hang' } : { seconds: 0.1 })),
    };
    for (const budgetSeconds of [10, 30, 80]) {
      expect(compare(suite(400), head, { budgetSeconds }).verdict).toBe('unjudged');
      expect(simulateOps({ head, policy: { workers, budgetSeconds } }).verdict).not.toBe('pass');
    }
  });

  it('takes exit code 1 after a clean summary for a death at exit', () => {
    expect(compare(suite(9), suite(9, {}, { atExit: 1, exitAs: { code: 1 } })).verdict).toBe(
      'regression',
    );
  });

  it('does not pass the cases that an unlisted crash hides', () => {
    const cases = [...suite(5).cases, { name: 'FUSED(n=1)', wholeGraph: true, does: 'crash' }];
    const result = compare({ backend: 'SYCL0', cases }, { backend: 'SYCL0', cases });
    expect(result).toMatchObject({ verdict: 'unjudged', learnt: { workers: null } });
  });
});

it('compares only on one device', () => {
  const result = simulateCompare({ base: suite(3), head: suite(3, {}, { device: 'llvmpipe' }) });
  expect(result).toMatchObject({
    verdict: 'unjudged',
    reason: expect.stringContaining('wrong device'),
  });
});

describe('a case that spoils all after it', () => {
  const spoilt = (really) => ({
    cases: casesOf('ADD', 20, (n) => {
      if (n === 3 || n === really) return { does: 'fail' };
      return n > 3 ? { does: 'fail', after: early } : {};
    }),
  });
  const compare = (base, head) => simulateCompare({ base, head, policy: { workers: 1 } });

  it('is told apart from its victims, which get no false cure', () => {
    const { explanations } = compare(suite(20), spoilt());
    expect(explanations).toMatchObject([
      { cases: [early], needsNeighbours: false, cures: [] },
      { needsNeighbours: true, cures: null },
    ]);
  });

  it('does not hide a real regression when base has it too', () => {
    const { changes } = compare(spoilt(), spoilt(9));
    expect(changes.filter(({ change }) => change === 'regressed')).toMatchObject([
      { name: 'ADD(type=f32,n=9)' },
    ]);
  });
});
