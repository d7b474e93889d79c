import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { describeCures } from '../../../../core/reports/explanations.ts';
import { judgeOps } from '../../../../core/suites/ops/judge/judge.ts';
import { casesOf } from '../../../support/script.js';
import { simulateCompare } from '../../../support/simulation.ts';

const suite = (deed, more = {}) => ({
  cases: casesOf('ADD', 12, (n) => (n === 5 ? deed : {})),
  ...more,
});
const changesOf = ({ changes }) => changes.map(({ change }) => change);
const compare = (base, head, policy = {}) => simulateCompare({ base, head, policy });
const computedOnBase = ({ commands }) =>
  commands.filter((it) => it.side === 'base' && !it.listOnly);

it.each([
  [undefined, 'fail', 'regressed', 'regression'],
  [undefined, 'crash', 'regressed', 'regression'],
  [undefined, 'hang', 'regressed', 'regression'],
  ['unsupported', 'fail', 'regressed', 'regression'],
  ['fail', 'crash', 'regressed', 'regression'],
  ['fail', 'hang', 'regressed', 'regression'],
  [undefined, 'unsupported', 'lost-support', 'regression'],
  ['fail', 'unsupported', 'lost-support', 'regression'],
  ['fail', 'fail', 'pre-existing', 'pass'],
  ['crash', 'crash', 'pre-existing', 'pass'],
  ['hang', 'hang', 'pre-existing', 'pass'],
  ['crash', 'fail', 'pre-existing', 'pass'],
  ['fail', undefined, 'fixed', 'pass'],
  ['hang', undefined, 'fixed', 'pass'],
  ['unsupported', undefined, 'gained-support', 'pass'],
])('%s on base and %s on head is %s', (before, after, change, verdict) => {
  const result = compare(suite({ does: before }), suite({ does: after }), { recheckOnBase: 'all' });
  expect(result.changes).toMatchObject([{ name: 'ADD(type=f32,n=5)', change }]);
  expect(result.verdict).toBe(verdict);
});

it('spends one pass on a clean change, and none on base', () => {
  const result = compare(suite({}), suite({}));
  expect(result.verdict).toBe('pass');
  expect(computedOnBase(result)).toEqual([]);
});

it('finds a fix through what an earlier job learnt, and then forgets the case', () => {
  const broken = suite({ does: 'fail' });
  const { learnt } = compare(broken, broken);
  const fix = compare(broken, suite({}), { recheckOnBase: learnt.recheckOnBase });
  expect(changesOf(fix)).toEqual(['fixed']);
  expect(
    compare(suite({}), suite({}), { recheckOnBase: fix.learnt.recheckOnBase }).learnt.recheckOnBase,
  ).toEqual([]);
});

it('lets the config allow lost support, and still shows it', () => {
  const result = compare(suite({}), suite({ does: 'unsupported' }), { allowLostSupport: true });
  expect(result).toMatchObject({ verdict: 'pass', changes: [{ change: 'lost-support' }] });
});

describe('new and renamed cases', () => {
  const withNew = {
    cases: [...suite({}).cases, { name: 'NEW(n=0)', does: 'fail' }, { name: 'NEW(n=1)' }],
  };

  it('blames a new failing case, unless only tests changed', () => {
    expect(changesOf(compare(suite({}), withNew))).toEqual(['regressed', 'added']);
    const exposed = compare(suite({}), withNew, { testsOnly: true });
    expect(exposed).toMatchObject({
      verdict: 'pass',
      changes: [{ change: 'exposed' }, { change: 'added' }],
    });
  });

  it('shows that a failing test was deleted', () => {
    const result = compare(withNew, { cases: withNew.cases.filter(({ does }) => !does) });
    expect(changesOf(result)).toEqual(['removed']);
    expect(result.explanations).toMatchObject([{ change: 'removed', cases: ['NEW(n=0)'] }]);
  });

  it('matches cases across a new parameter', () => {
    const base = suite({ does: 'fail' });
    const renamed = (v, deed) =>
      base.cases.map((it) => ({ ...it, name: it.name.replace(')', `,v=${v})`), ...deed }));
    const result = compare(base, {
      cases: [...renamed(0), ...renamed(1, { does: 'unsupported' })],
    });
    expect(result.verdict).toBe('pass');
    expect(result.changes[0]).toMatchObject({
      name: 'ADD(type=f32,n=5,v=0)',
      change: 'pre-existing',
    });
    expect(changesOf(result)).not.toContain('removed');
  });
});

describe.each(['fail', 'crash'])('a case that needs its neighbours to %s', (does) => {
  const needing = (distance) => ({
    cases: casesOf('ADD', 600, (n) =>
      n === 500 ? { does, after: `ADD(type=f32,n=${500 - distance})` } : {},
    ),
  });

  it.each([3, 400])('is regressed when they are %i cases away', (distance) => {
    const result = compare({ cases: casesOf('ADD', 600) }, needing(distance), { workers: 1 });
    expect(result.changes).toMatchObject([{ name: 'ADD(type=f32,n=500)', change: 'regressed' }]);
  });

  it('is pre-existing when base does the same', () => {
    expect(changesOf(compare(needing(3), needing(3), { workers: 1 }))).toEqual(['pre-existing']);
  });
});

describe('deaths outside any case', () => {
  it.each(['atStart', 'atExit', 'inParallel'])('blames head for %s', (stage) => {
    const result = compare(suite({}), suite({}, { [stage]: 1 }));
    expect(result).toMatchObject({ verdict: 'regression', changes: [] });
  });

  it('lowers -j when base too dies only in parallel', () => {
    const racy = { cases: casesOf('ADD', 3000), inParallel: 1 };
    const first = compare(racy, racy, { workers: 8 });
    expect(first).toMatchObject({
      verdict: 'pass',
      counts: { passed: 3000 },
      learnt: { workers: 1 },
    });
    expect(first.notes).toEqual([expect.stringContaining('-j 1')]);
    expect(compare(racy, racy, { workers: 1 }).notes).toEqual([]);
  });

  it('leaves -j alone when the program also dies at random on one worker', () => {
    const script = suite({ does: 'crash', rate: 0.3 }, { inParallel: 1 });
    const runs = Array.from({ length: 20 }, (_, seed) =>
      simulateCompare({ base: script, head: script, seed }),
    );
    const both = runs.filter(
      ({ changes, explanations }) => changes.length > 0 && explanations.length > 1,
    );
    expect(new Set(both.map(({ learnt }) => learnt.workers))).toEqual(new Set([null]));
  });

  it('asks for another attempt when base does not start', () => {
    expect(compare(suite({}, { atStart: 1 }), suite({}))).toMatchObject({
      verdict: 'unjudged',
      labFault: true,
    });
  });

  it('does not take a dead device for pre-existing crashes', () => {
    const result = compare(suite({}), suite({ does: 'kill-device' }), { workers: 1 });
    expect(result).toMatchObject({ verdict: 'unjudged', labFault: true });
    expect(result.changes).toMatchObject([
      { name: 'ADD(type=f32,n=5)', change: 'unconfirmed', kind: 'device-lost' },
    ]);
  });

  it('does not take a device whose limits most cases are over, as on a twin, for dead', () => {
    const side = { cases: casesOf('ADD', 60, (n) => (n === 10 ? {} : { does: 'over-limit' })) };
    const result = compare(side, side);
    expect(result).toMatchObject({ verdict: 'pass', counts: { passed: 1, crashed: 59 } });
    expect(result.explanations).toMatchObject([
      { change: 'pre-existing', finding: { kind: 'device-limit' } },
    ]);
  });

  it('blames a head that crashes on everything, in few processes', () => {
    const result = compare(
      { cases: casesOf('ADD', 10_000) },
      { cases: casesOf('ADD', 10_000, () => ({ does: 'crash' })) },
    );
    expect(result.verdict).toBe('regression');
    expect(result.commands.length).toBeLessThan(80);
  });
});

describe('ten thousand failures', () => {
  const ops = ['ADD', 'MUL', 'SUB', 'DIV'];
  const suiteOf = (does) => ({
    cases: ops.flatMap((op) =>
      casesOf(op, 2600, (n) => ({ seconds: 0.01, ...(n >= 100 && { does }) })),
    ),
  });

  it('are confirmed by family', () => {
    const result = compare(suiteOf(), suiteOf('fail'));
    expect(result.reason).toBe('10,000 cases of ADD, MUL, SUB and DIV regressed.');
    expect(result.explanations[0].title).toBe('`ADD`: all 2,500 cases with `n` ≥ 100; no others');
    expect(result.commands.length).toBeLessThan(60);
  });

  it('end in a verdict within a budget that is too short for them all', () => {
    const result = compare(suiteOf(), suiteOf('fail'), { budgetSeconds: 60 });
    expect(result.verdict).toBe('regression');
    expect(result.seconds).toBeLessThan(62);
    expect(result.leftOut).toMatchObject([{ reason: 'beyond the budget' }]);
  });
});

describe('scope', () => {
  const head = { cases: [...casesOf('ADD', 50, () => ({ seconds: 1 })), ...casesOf('SCALE', 5)] };

  it('says what a budget left out', () => {
    const result = compare(head, head, { budgetSeconds: 10 });
    expect(result.verdict).toBe('pass');
    expect(result.leftOut).toEqual([
      { cases: 55 - result.counts.passed, reason: 'beyond the budget' },
    ]);
  });

  it('takes everything as affected where there are no traces', () => {
    expect(compare(head, head, { scope: 'affected', wideningReason: null }).counts.passed).toBe(55);
  });

  it('never starts a case on the skip list', () => {
    const skips = [{ ops: 'ADD', params: 'n=5$', reason: 'takes the host down' }];
    const result = compare(suite({}), suite({ does: 'kill-device' }), { skips });
    expect(result).toMatchObject({
      verdict: 'pass',
      leftOut: [{ cases: 1, reason: 'on the skip list: takes the host down' }],
    });
  });
});

it('says which switch cures a regression', () => {
  const result = compare(suite({}), suite({ does: 'fail', curedBy: 'GGML_VK_DISABLE_FUSION' }));
  expect(result.explanations[0].cures).toEqual(['GGML_VK_DISABLE_FUSION=1']);
  expect(result.explanations[0].command).toBe("head test -b Vulkan0 -o 'ADD(type=f32,n=5)'");
});

it.each(['over-limit', 'unsupported'])(
  'does not rule out a switch that leaves it %s',
  (otherwise) => {
    const result = compare(
      suite({}),
      suite({ does: 'fail', curedBy: 'GGML_VK_DISABLE_F16', otherwise }),
    );
    const [explanation] = result.explanations;
    expect(explanation).toMatchObject({ cures: [], untried: ['GGML_VK_DISABLE_F16=1'] });
    expect(describeCures(explanation)).toBe(
      'It cannot run with `GGML_VK_DISABLE_F16=1`. No other switch cures it.',
    );
  },
);

it('rules out a switch under which a case is over the limit as before', () => {
  const [explanation] = compare(suite({}), suite({ does: 'over-limit' })).explanations;
  expect(describeCures(explanation)).toMatch(/^Switching off .* does not cure it\.$/);
});

it('never passes evidence that stops short', () => {
  const { evidence, policy } = compare(suite({}), suite({}));
  const verdicts = evidence.map(
    (_, length) => judgeOps(evidence.slice(0, length), policy).result.verdict,
  );
  expect(new Set(verdicts)).toEqual(new Set(['unjudged']));
});

it('blames exactly the cases that got worse, whatever the two scripts', () => {
  const deed = fc.oneof(
    { weight: 6, arbitrary: fc.constant(undefined) },
    fc.constantFrom('crash', 'hang', 'fail'),
  );
  const gravity = { undefined: 0, fail: 1, crash: 2, hang: 2 };
  const pairs = fc.array(fc.tuple(deed, deed), { maxLength: 60, size: 'max' });
  fc.assert(
    fc.property(pairs, fc.constantFrom(1, 4), fc.nat(), (deeds, workers, seed) => {
      const side = (index) => ({
        cases: casesOf('ADD', deeds.length + 1, (n) => ({ does: deeds[n]?.[index] })),
      });
      const result = simulateCompare({
        base: side(0),
        head: side(1),
        seed,
        policy: { workers, hangTimeoutSeconds: 1 },
      });
      const worse = deeds.flatMap(([was, is], n) =>
        gravity[is] > gravity[was] ? [`ADD(type=f32,n=${n})`] : [],
      );
      expect(
        result.changes.filter(({ change }) => change === 'regressed').map(({ name }) => name),
      ).toEqual(worse);
      expect(result.verdict).toBe(worse.length > 0 ? 'regression' : 'pass');
    }),
    { seed: 20_261_225, numRuns: 100 },
  );
});
