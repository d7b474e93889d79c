import { describe, expect, it } from 'vitest';
import { assess } from '../../../../core/engine/ledger/assessment.ts';
import { judgeJob } from '../../../../core/suites/judge.ts';
import { casesOf } from '../../../support/script.js';
import { simulateCompare } from '../../../support/simulation.ts';

function runsOf(base, head, count) {
  return Array.from({ length: count }, (_, seed) => simulateCompare({ base, head, seed }));
}

const reds = (runs) => runs.filter(({ verdict }) => verdict === 'regression').length;

describe.each(['fail', 'crash'])('cases that %s now and then', (does) => {
  it('turn at most 1 of 1,000 unchanged changes red, with 20 of them at 2%', () => {
    const script = { cases: casesOf('ADD', 30, (n) => (n < 20 ? { does, rate: 0.02 } : {})) };
    const runs = runsOf(script, script, 1000);
    expect(runs.filter(({ explanations }) => explanations.length > 0).length).toBeGreaterThan(250);
    expect(reds(runs)).toBeLessThanOrEqual(1);
    expect(runs.filter(({ verdict }) => verdict === 'unjudged')).toEqual([]);
  });

  it('are caught 95% of the times that a new one at 50% first appears', () => {
    const head = { cases: casesOf('ADD', 6, (n) => (n === 3 ? { does, rate: 0.5 } : {})) };
    const appeared = runsOf({ cases: casesOf('ADD', 6) }, head, 400).filter(
      ({ explanations }) => explanations.length > 0,
    );
    expect(appeared.length).toBeGreaterThan(150);
    expect(reds(appeared) / appeared.length).toBeGreaterThanOrEqual(0.95);
  });
});

describe('a case that fails 60% of the time on both sides', () => {
  const script = { cases: casesOf('ADD', 2, (n) => (n ? { does: 'fail', rate: 0.6 } : {})) };
  const runs = (policy) =>
    Array.from({ length: 500 }, (_, seed) =>
      simulateCompare({ base: script, head: script, policy, seed }),
    );

  it('turns at most 2 of 500 changes red, and no night', () => {
    expect(reds(runs({}))).toBeLessThanOrEqual(2);
    expect(reds(runs({ isStrict: true }))).toBe(0);
  });

  it('needs a clearer difference than a steady case, and is not tried again in its batch', () => {
    const tally = (failures, runs) => ({ failures, runs, fatal: 0, origin: null });
    const failing = (times) => ({
      outcome: 'failed',
      apart: tally(times, 25),
      'in-batch': tally(1, 1),
    });
    // Chance gives 17 against 7 in one of 200 tries.
    expect(assess(failing(17), failing(7), 0.01)).toEqual({ change: 'flaky', want: null });
    expect(assess(failing(19), failing(7), 0.01)).toEqual({ change: 'regressed', want: null });
  });
});

it('blames nothing where both sides are the same tree with the same variables', () => {
  const head = { cases: casesOf('ADD', 3, (n) => (n === 1 ? { does: 'fail' } : {})) };
  const { evidence, policy } = simulateCompare({ base: { cases: casesOf('ADD', 3) }, head });
  const base = { tree: 'a'.repeat(40), commit: null, label: 'main', env: { A: '1' } };
  const build = { cmakeArgs: [], target: 'test-backend-ops' };
  const resultWith = (other) =>
    judgeJob({ suite: 'ops', policy, build, base, head: { ...base, ...other } }, evidence).result;

  expect(resultWith({ label: 'tip' })).toMatchObject({
    verdict: 'pass',
    changes: [{ change: 'flaky' }],
    explanations: [{ change: 'flaky' }],
  });
  expect(resultWith({ env: { A: '2' } }).verdict).toBe('regression');
  expect(resultWith({ tree: 'b'.repeat(40) }).verdict).toBe('regression');
});

it('stays green when a whole op is a coin toss on both sides', () => {
  const script = { cases: casesOf('ADD', 50, (n) => (n > 0 ? { does: 'fail', rate: 0.5 } : {})) };
  expect(reds(runsOf(script, script, 8))).toBe(0);
});

it('reports an intermittent failure with its rate on each side', () => {
  const flaking = (rate) => ({
    cases: casesOf('ADD', 2, (n) => (n ? { does: 'fail', rate } : {})),
  });
  const caught = runsOf(flaking(0.1), flaking(0.8), 20).find(
    ({ changes }) => changes[0]?.base.failures > 0,
  );
  const [{ change, head, base }] = caught.changes;
  expect(change).toBe('regressed');
  expect(head.failures / head.runs).toBeGreaterThan(base.failures / base.runs);
  expect(head.runs).toBeLessThanOrEqual(25);
});
