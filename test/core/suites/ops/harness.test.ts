import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { describeWrongElements } from '../../../../core/harness/wrong-elements.ts';
import { impactAcross, impactLines } from '../../../../core/reports/impact.ts';
import { casesOf } from '../../../support/script.js';
import { simulateCompare, simulateOps } from '../../../support/simulation.ts';

const bulk = casesOf('ADD', 300, () => ({ seconds: 0.1, pipelines: { add: '' } }));
const roll = (more = {}) => casesOf('ROLL', 3, () => ({ pipelines: { roll: '' }, ...more }));
const EDITED = { pipelines: { roll: 'edited' } };

function compare(base, head, policy = {}, harness = 'works') {
  const sides = { base: { cases: base, harness }, head: { cases: head, harness } };
  return simulateCompare({ ...sides, policy: { wideningReason: null, ...policy } });
}

const resultsOf = (commands) => commands.flatMap(({ transcript }) => transcript.results);
const plainRuns = ({ commands }) => commands.filter((it) => !it.script && !it.listOnly);
const fastRuns = ({ commands }) => commands.filter((it) => it.script?.startsWith('run'));
const changesOf = ({ changes }) => changes.map(({ name, change }) => `${change} ${name}`).sort();

describe('selection by traces', () => {
  test('runs the changed cases first, and says what the change does', () => {
    const result = compare([...bulk, ...roll()], [...bulk, ...roll(EDITED)]);
    expect(resultsOf(fastRuns(result).slice(0, 1))).toMatchObject(
      roll().map(({ name }) => ({ name })),
    );
    expect(result).toMatchObject({ verdict: 'pass', counts: { passed: 303 }, leftOut: [] });
    expect(impactLines(result)).toEqual([
      'Changes 3 cases of `ROLL` on this device.',
      'Pipelines: 1 changed, 1 ran.',
    ]);
  });

  test('under `scope: affected` adds new cases and a sample, which follows the seed', () => {
    const head = [...bulk, ...roll({ trace: 'other constants' }), { name: 'PAD(n=1)' }];
    const run = (seed) => compare([...bulk, ...roll()], head, { scope: 'affected', seed });
    expect(run(1)).toMatchObject({
      verdict: 'pass',
      counts: { passed: 64 },
      leftOut: [{ cases: 240, reason: 'that the change does not affect' }],
    });
    const names = (seed) => resultsOf(fastRuns(run(seed))).map(({ name }) => name);
    expect(names(1)).toEqual(names(1));
    expect(names(1)).not.toEqual(names(2));
  });

  test('is the same when head inherits the traces that no changed shader is in', () => {
    const sides = [
      [...bulk, ...roll()],
      [...bulk, ...roll({ ...EDITED, does: 'fail' })],
    ];
    const [inherited, traced] = [true, false].map((shadersOnly) =>
      compare(...sides, { scope: 'affected', shadersOnly }),
    );
    expect(inherited.evidence).toEqual(traced.evidence);
    const tracing = inherited.commands.filter(({ script }) => script?.startsWith('trace'));
    expect(tracing.map(({ side, transcript }) => [side, transcript.traces.size])).toEqual([
      ['base', 303],
      ['head', 3 + 6],
    ]);
  });

  test('is widened, and says why, where a change can matter unseen', () => {
    const policy = { scope: 'affected', wideningReason: 'it edits `src/ggml.c`' };
    const result = compare([...bulk, ...roll()], [...bulk, ...roll({ does: 'fail' })], policy);
    expect(result).toMatchObject({ verdict: 'regression', leftOut: [] });
    expect(impactLines(result)[0]).toContain('affected too: it edits `src/ggml.c`');
  });

  test('samples one case even where all are too large for a software device', () => {
    const side = { cases: roll({ words: 9000 }), harness: 'works', device: 'llvmpipe' };
    const policy = { scope: 'affected', wideningReason: null };
    expect(simulateCompare({ base: side, head: side, policy })).toMatchObject({
      verdict: 'pass',
      counts: { passed: 1 },
    });
  });

  test('takes no leftover in a push constant for a change', () => {
    const sides = [1, 2].map((leftover) => [...bulk, ...roll({ leftover })]);
    expect(compare(...sides).impact.ops).toEqual([]);
  });

  test('is audited by a run of every case', () => {
    const costly = (more) => [...bulk, ...roll({ cost: 100, ...more })];
    const { notes } = compare(costly(), costly({ does: 'fail' }));
    expect(notes).toEqual([
      '`scope: affected` would have left out 3 cases of ROLL that regressed.',
    ]);
  });

  test('leaves a job unjudged whose budget ends before the changed cases', () => {
    const edited = bulk.map((it) => ({ ...it, trace: 'edited' }));
    expect(compare(bulk, edited, { budgetSeconds: 10 }).reason).toContain('affects never ran');
    const few = compare([...bulk, ...roll()], [...bulk, ...roll(EDITED)], { budgetSeconds: 10 });
    expect(few).toMatchObject({ verdict: 'pass', leftOut: [{ reason: 'beyond the budget' }] });
  });

  test('shows a fast path that is no longer taken, and one shape that has left the GPU', () => {
    const [first, ...others] = roll();
    const slower = compare(roll(), roll({ pipelines: { generic: '' } }));
    expect(slower.impact.pipelines).toEqual({ ran: ['generic'], untested: [], dropped: ['roll'] });
    const onCpu = compare(roll(), [{ ...first, pipelines: {} }, ...others]);
    expect(changesOf(onCpu)).toEqual([`regressed ${first.name}`]);
  });

  test('finds lost support under `scope: affected`', () => {
    const head = [...bulk, ...roll({ does: 'unsupported' })];
    const result = compare([...bulk, ...roll()], head, { scope: 'affected' });
    expect(changesOf(result)).toEqual(roll().map(({ name }) => `lost-support ${name}`));
  });

  test('speaks only of the selected cases', () => {
    const sides = [roll(), roll(EDITED)].map((cases) => [...bulk, ...cases]);
    const selecting = (ops, name) => ({
      ...compare(...sides, { selection: { ops } }),
      device: { name },
    });
    expect(impactLines(selecting('ADD'))).toEqual([
      'Among the selected cases, changes none on this device.',
    ]);
    const jobs = [{ result: selecting('ROLL', 'Adreno') }, { result: selecting('ADD', 'Arc') }];
    expect(impactAcross(jobs)).toEqual([
      'Among the selected cases, changes 3 cases of `ROLL` on Adreno; and none on Arc.',
    ]);
  });

  test('is told for each GPU of a run', () => {
    const job = (name, head) => ({ result: { ...compare(roll(), head), device: { name } } });
    expect(impactAcross([job('RTX 3090', roll()), job('Adreno', roll(EDITED))])).toEqual([
      'Changes 3 cases of `ROLL` on Adreno; and none on RTX 3090.',
    ]);
  });
});

describe('the fast runner', () => {
  test('leaves the plain program only a spot check when all passes', () => {
    const result = compare(bulk, bulk);
    expect(result).toMatchObject({ verdict: 'pass', counts: { passed: 300 }, notes: [] });
    expect(resultsOf(plainRuns(result))).toHaveLength(3);
  });

  test('starts with a case of each pipeline, and then with the longest', () => {
    const cases = [...bulk, ...roll(), { name: 'ADD(long=1)', cost: 99, pipelines: { add: '' } }];
    const order = resultsOf(fastRuns(compare(cases, cases))).map(({ name }) => name);
    expect(order.slice(0, 2)).toEqual([bulk[0].name, roll()[0].name]);
    expect(order.slice(2, 8)).toContain('ADD(long=1)');
  });

  test('has a red confirmed by the plain program, and gives its seed and wrong elements', () => {
    const result = compare(roll(), roll({ does: 'fail' }), { seed: 7 });
    expect(result.verdict).toBe('regression');
    const [{ head, replay }] = result.explanations;
    const onHead = plainRuns(result).filter(
      ({ side, env }) => side === 'head' && !Object.keys(env).length,
    );
    expect(
      resultsOf(onHead).filter(({ name }) => name === replay.case).length,
    ).toBeGreaterThanOrEqual(head.runs);
    expect(replay.command).toMatch(/^vklab ops head .*-o 'ROLL\(type=f32,n=\d\)' --seed 7$/);
    expect(describeWrongElements(replay.wrong)).toBe(
      '256 of 512 elements of `ADD` are wrong: rows 32 to 63, every column. The first is nan where the CPU has 0.5.',
    );
  });

  test('puts a broken op before the graphs that go wrong at it', () => {
    const cases = (more) => ['ADD_NORM', 'ADD'].flatMap((op) => casesOf(op, 2, () => more));
    const { explanations } = compare(cases({}), cases({ does: 'fail' }));
    expect(explanations.map(({ title, finding }) => `${title}. ${finding.summary}`)).toEqual([
      expect.stringMatching(/^`ADD`: all 2 cases. The GPU's result differs/),
      '`ADD_NORM`: all 2 cases. It goes wrong at its `ADD`, which also fails by itself.',
    ]);
  });

  test('tells of a failure that needs its inputs, which `--seed` and `--repeats` then repeat', () => {
    const head = { cases: [{ name: 'ADD(n=1)', onlyWithSeed: 7 }], harness: 'works' };
    expect(simulateOps({ head, policy: { seed: 7 } })).toMatchObject({
      verdict: 'pass',
      notes: [
        '`ADD(n=1)` failed under the harness with `--seed 7`, and not under the plain program.',
      ],
    });
    expect(simulateOps({ head, policy: { inputSeed: 7, repeats: 5 } })).toMatchObject({
      verdict: 'failure',
      cases: [{ failures: 5, runs: 5 }],
    });
    expect(simulateOps({ head, policy: { inputSeed: 8 } }).verdict).toBe('pass');
  });

  test('tries switches on a broken pipeline, and not again on each graph that holds it', () => {
    const suite = (does) => [
      { name: 'FUSED(n=1)', does, pipelines: { add: '', roll: '' } },
      ...roll({ does }),
    ];
    const { explanations } = compare(suite(), suite('fail'));
    const tried = Object.fromEntries(explanations.map(({ cases, cures }) => [cases[0], cures]));
    expect(tried).toEqual({ 'FUSED(n=1)': null, [roll()[0].name]: [] });
  });

  test.each([
    "it edits the backend's code for transfers, which no trace shows",
    'it edits `src/ggml-alloc.c`, which every case and its reference go through',
  ])('is not trusted where %s', (wideningReason) => {
    const [base, head] = [
      [...bulk, ...roll()],
      [...bulk, ...roll({ does: 'fail', cost: 9 })],
    ];
    expect(compare(base, head, { wideningReason }, 'passes-all').verdict).toBe('regression');
  });

  test("has the plain program run a case of each op after an edit of the tests' code", () => {
    const [base, head] = [
      [...bulk, ...roll()],
      [...bulk, ...roll({ does: 'fail', cost: 9 })],
    ];
    const policy = { wideningReason: "it edits the tests' code" };
    expect(compare(base, head, policy, 'passes-all').verdict).toBe('regression');
  });

  test('never passes with a failure that the budget left unanswered', () => {
    for (let place = 0; place < 100; place += 3) {
      const head = bulk.with(place, { ...bulk[place], does: 'fail' });
      const result = compare(bulk, head, { budgetSeconds: 10, wideningReason: 'unknown' });
      const wasSeen = result.evidence.some(({ type }) => type === 'harness-failure');
      expect(result.verdict === 'pass').toBe(!wasSeen);
    }
  });

  test('does not let a budget turn a hang into a pass', () => {
    const result = compare(bulk, [{ ...bulk[0], does: 'hang' }, ...bulk.slice(1)], {
      budgetSeconds: 20,
    });
    expect(result.verdict).not.toBe('pass');
  });

  test('is audited where the plain program runs the cases', () => {
    const { verdict, notes } = compare(
      roll(),
      roll({ does: 'fail', ...EDITED }),
      { runner: 'plain' },
      'passes-all',
    );
    expect(verdict).toBe('regression');
    expect(notes).toEqual([expect.stringContaining('The harness passes 3 cases of ROLL that')]);
  });
});

describe.each([
  'works',
  'missing',
  'not-loaded',
  'unknown-ggml',
  'dies-tracing',
  'dies-running',
  'fails-all',
])('a harness that %s', (harness) => {
  const behaviour = fc.constantFrom(
    undefined,
    undefined,
    undefined,
    'fail',
    'crash',
    'hang',
    'unsupported',
    'no-memory',
  );
  const suites = fc.array(fc.tuple(behaviour, behaviour), { minLength: 1, maxLength: 12 });

  test("gives the plain program's verdict and changes", () => {
    const property = fc.property(suites, fc.constantFrom('all', 'affected'), (pairs, scope) => {
      const [base, head] = [0, 1].map((side) => [
        ...casesOf('ADD', 20),
        ...pairs.map((pair, n) => ({
          name: `OP${n % 3}(n=${n})`,
          does: pair[side],
          trace: `${pair[side]}`,
        })),
      ]);
      const plain = simulateCompare({ base: { cases: base }, head: { cases: head } });
      const result = compare(base, head, { scope }, harness);
      // What fails on both sides alike is not affected, and so need not run.
      const told = (it) =>
        changesOf(it).filter((line) => scope === 'all' || !line.startsWith('pre-'));
      expect([result.verdict, told(result)]).toEqual([plain.verdict, told(plain)]);
    });
    fc.assert(property, { seed: 1, numRuns: 25 });
  });
});

test.each([
  ['missing', 'it is not built'],
  ['not-loaded', 'it was not loaded'],
  ['unknown-ggml', 'its ggml has no ggml_init'],
  ['dies-running', 'head died under it'],
])('a harness that is %s is told of, and everything runs', (harness, problem) => {
  const scope = harness === 'dies-running' ? 'all' : 'affected';
  expect(compare(bulk, bulk, { scope }, harness)).toMatchObject({
    counts: { passed: 300 },
    withoutHarness: problem,
  });
});

test.each([2, 3])(
  'a device that fails every %i starts is red, even if the harness met it',
  (every) => {
    let starts = 0;
    const base = { cases: roll(), harness: 'works' };
    const head = { ...base, startsFail: () => ++starts % every === 0 };
    const { verdict, explanations } = simulateCompare({ base, head });
    expect(verdict).toBe('regression');
    expect(explanations).toMatchObject([{ finding: { kind: 'init-failure' } }]);
  },
);

test('the first red waits only for the simplest of many failures', () => {
  const casesWith = (scale, does) => [
    ...casesOf('SOFTCAP', 20, () => ({ pipelines: { tanh: '', scale }, does, seconds: 0.01 })),
    ...casesOf('SCALE', 3, (n) => ({ pipelines: { scale }, cost: 9 - n, does, seconds: 0.01 })),
  ];
  const run = compare(casesWith(''), casesWith('edited', 'fail'), { tellsEarly: true });
  const mark = run.evidence.findIndex(({ type }) => type === 'first-red');
  const [, ...reruns] = run.evidence.slice(0, mark).filter(({ type }) => type === 'batch');
  expect(reruns.map(({ cases }) => cases)).toEqual(Array(9).fill('22'));
  expect(run.evidence.filter(({ type }) => type === 'first-red')).toHaveLength(2);
  expect(run.counts).toMatchObject({ failed: 23 });
});
