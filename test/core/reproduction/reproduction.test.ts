import { describe, expect, test } from 'vitest';
import { write } from '../../../core/reports/output-format.ts';
import { reproductionBlocks } from '../../../core/reports/reproduction.ts';
import { differencesBetween } from '../../../core/reproduction/environment-diff.ts';
import { compareRerun, narrowPolicy } from '../../../core/reproduction/recorded-failures.ts';
import { isUndecided, nextRerun, recurrencesOf } from '../../../core/reproduction/recurrence.ts';
import { judgeWithoutBase } from '../../../core/suites/ops/judge/without-base.ts';
import { opsPolicySchema } from '../../../core/suites/ops/policy.ts';
import { casesOf } from '../../support/script.js';
import { simulate } from '../../support/simulation.ts';

const policy = opsPolicySchema.parse({ selection: { ops: 'A,B' } });
const resultOf = (verdict, ...groups) => ({
  verdict,
  explanations: groups.map(([change, ...cases]) => ({ change, cases, title: 'The build failed' })),
});

test('environments differ in changed facts and in variables, not in what one does not know', () => {
  const recorded = { 'gpu.name': 'A', 'host.os': 'linux', 'loader.version': '1.3', 'env.X': '1' };
  const here = { 'gpu.name': 'B', 'host.os': 'linux', 'build.glslc': '2026', 'env.Y': '' };
  expect(differencesBetween(recorded, here)).toEqual([
    { key: 'gpu.name', recorded: 'A', here: 'B' },
    { key: 'env.X', recorded: '1', here: null },
    { key: 'env.Y', recorded: null, here: '' },
  ]);
});

describe('a rerun selects', () => {
  test.each([
    [
      'what was blamed',
      [
        ['regressed', 'A(n=1)', 'A(n=2)'],
        ['flaky', 'B(n=1)'],
      ],
      'A(n=1),A(n=2)',
    ],
    [
      'else what failed',
      [
        ['pre-existing', 'B(n=1)'],
        ['fixed', 'A(n=1)'],
      ],
      'B(n=1)',
    ],
    ['all when nothing failed', [['fixed', 'A(n=1)']], 'A,B'],
    ['all when a failure has no case', [['regressed', 'A(n=1)'], ['regressed']], 'A,B'],
  ])('%s', (_, groups, ops) => {
    expect(narrowPolicy(policy, resultOf('regression', ...groups)).selection).toEqual({ ops });
  });

  test.each([
    ['all when a blamed case needs its neighbours', 'regressed', 'A,B'],
    ['no more for the sake of a case that is not sought', 'flaky', 'A(n=1)'],
  ])('%s', (_, change, ops) => {
    const { explanations } = resultOf('regression', ['regressed', 'A(n=1)']);
    explanations.push({ change, cases: ['B(n=1)'], needsNeighbours: true });
    expect(narrowPolicy(policy, { explanations }).selection).toEqual({ ops });
  });
});

describe('a result is reproduced', () => {
  const recorded = resultOf('regression', ['regressed', 'A(n=1)', 'A(n=2)']);

  test('only when every failure recurs', () => {
    expect(compareRerun(recorded, recorded).reproduced).toBe(true);
    expect(compareRerun(recorded, resultOf('regression', ['regressed', 'A(n=2)']))).toEqual({
      reproduced: false,
      recurred: ['A(n=2)'],
      missing: ['A(n=1)'],
    });
  });

  test('not by cases that here fail on base too', () => {
    const rerun = resultOf('pass', ['pre-existing', 'A(n=1)', 'A(n=2)']);
    expect(compareRerun(recorded, rerun).recurred).toEqual([]);
  });

  test('by the same failure of no one case', () => {
    const unbuilt = resultOf('regression', ['regressed']);
    expect(compareRerun(unbuilt, unbuilt).recurred).toEqual(['The build failed']);
    expect(compareRerun(unbuilt, recorded).reproduced).toBe(false);
  });

  test('by the same verdict, when nothing failed', () => {
    expect(compareRerun(resultOf('pass'), resultOf('pass')).reproduced).toBe(true);
    expect(compareRerun(resultOf('pass'), resultOf('unjudged')).reproduced).toBe(false);
  });
});

test('a rerun that could not tell is not said to have missed the failures', () => {
  const missed = { reproduced: false, recurred: [], missing: ['A(n=1)'] };
  const told = (verdict) =>
    write(reproductionBlocks(missed, { verdict, wasNarrowed: true }), 'markdown');
  expect(told('pass')).toMatch(/Not reproduced.*--all/s);
  expect(told('unjudged')).toMatch(/^\*\*Could not be tried\*\*: the rerun is unjudged\.\s*$/);
});

describe('a failure that comes and goes', () => {
  const whole = opsPolicySchema.parse({});
  function run(deed, seed: number, policy = whole) {
    const { evidence } = simulate({ head: { cases: casesOf('A', 1, () => deed) }, policy, seed });
    return { evidence, result: judgeWithoutBase(evidence, policy) };
  }

  test.each(['fail', 'crash'])('is shown again when it does %s a third of the time', (does) => {
    const deed = { does, rate: 1 / 3 };
    const records = Array.from({ length: 90 }, (_, seed) => run(deed, seed).result);
    const failed = records.filter(({ verdict }) => verdict === 'failure');
    expect(failed.length).toBeGreaterThan(15);
    for (const [seed, recorded] of failed.entries()) {
      const reruns = [run(deed, 1000 + seed)];
      const next = nextRerun(whole, recorded, recurrencesOf(recorded, reruns));
      if (next) reruns.push(run(deed, 2000 + seed, next));
      expect(recurrencesOf(recorded, reruns)).toMatchObject([{ recurred: true }]);
    }
  });

  test.each([
    [5, 5, 7],
    [2, 2, 17],
    [2, 6, 54],
    [1, 9, 100],
  ])('of %i in %i runs is gone after %i, and not after one', (failures, runs, needed) => {
    const { result: recorded } = run({ does: 'fail' }, 1);
    Object.assign(recorded.explanations[0].head, { failures, runs });
    const reruns = [run({}, 1)];
    const once = recurrencesOf(recorded, reruns);
    expect(once.map(isUndecided)).toEqual([true]);

    reruns.push(run({}, 2, nextRerun(whole, recorded, once)));
    const after = recurrencesOf(recorded, reruns);
    expect(after).toMatchObject([{ here: { failures: 0, runs: needed } }]);
    expect(after.map(isUndecided)).toEqual([false]);
    expect(nextRerun(whole, recorded, after)).toBeNull();
  });

  test('is not gone on a device that does not support its case', () => {
    const { result: recorded } = run({ does: 'fail' }, 1);
    expect(recurrencesOf(recorded, [run({ does: 'unsupported' }, 1)])[0].missChance).toBe(1);
  });
});
