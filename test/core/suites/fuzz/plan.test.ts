import { expect, test } from 'vitest';
import { withEnd } from '../../../../core/engine/evidence.ts';
import { applyNight, observedCasesOf } from '../../../../core/history/case-transitions.ts';
import { narrowed } from '../../../../core/planning/narrow-spec.ts';
import { renderResult } from '../../../../core/reports/result.ts';
import { failuresAmong } from '../../../../core/suites/fuzz/failures.ts';
import { judgeFuzz, judgeOneBuild } from '../../../../core/suites/fuzz/judge/judge.ts';
import { FuzzSession } from '../../../../core/suites/fuzz/plan/session.ts';
import { Triage } from '../../../../core/suites/fuzz/plan/triage.ts';
import { shippedTwin } from '../../../../core/twins/shipped.ts';
import { drive } from '../../../support/drive.ts';
import { seededRandom } from '../../../support/simulation.ts';
import { simulatedRunner, simulateFuzz, WRONG } from './simulation.ts';

const LAVAPIPE = 'llvmpipe (LLVM 19.1.7, 256 bits)';
const editsSoftMax = ({ op }) => op === 'SOFT_MAX' && 1;
const longRows = ({ op, columns }) => op === 'SOFT_MAX' && columns > 1024 && WRONG;
const offsetMasks = ({ params }) => params.has('mask') && params.has('m') && WRONG;
const namesOf = ({ changes }, wanted) =>
  changes.filter(({ change }) => change === wanted).map(({ name }) => name);

test('a new bug is one regression, in its smallest form, which a bisection can run again', () => {
  const head = { code: editsSoftMax, outcome: longRows };
  const job = simulateFuzz({ base: {}, head, ops: 'SOFT_MAX,ROLL' });
  const name = 'SOFT_MAX(ne=[1025],seed=0)';
  expect(job).toMatchObject({ verdict: 'regression', corpus: [name] });
  expect(job.changes).toMatchObject([{ name, change: 'regressed', kind: 'wrong-result' }]);
  expect(new Set(job.ran.map(({ op }) => op))).toEqual(new Set(['SOFT_MAX']));
  const report = renderResult(job, 'markdown');
  expect(report).toMatch(/only when ne is \\?\[1025].*vklab fuzz .*```c\n.*ggml_soft_max_ext/s);

  const spec = { suite: 'fuzz', policy: job.policy };
  const { policy: settings } = narrowed(spec, { cases: [name], repeats: 3, neighbours: false });
  const trial = simulateFuzz({ base: {}, head, settings });
  expect(namesOf(trial, 'regressed')).toEqual([name]);
  expect(new Set(trial.ran.map((it) => it.name))).toEqual(new Set([name]));
});

test('a change that alters no trace runs nothing, unless it can act in other ways', () => {
  const scene = { base: {}, head: { outcome: longRows }, ops: 'SOFT_MAX' };
  const job = simulateFuzz(scene);
  expect(job).toMatchObject({ verdict: 'pass', ran: [] });
  expect(job.reason).toMatch(/alters the trace of none/);
  const facts = { wideningReason: 'the sides have different variables' };
  expect(simulateFuzz({ ...scene, facts }).verdict).toBe('regression');
});

test('an old bug is told of and never blamed, and hides no new one in the same op', () => {
  const scene = { base: { outcome: offsetMasks }, ops: 'SOFT_MAX' };
  const harmless = simulateFuzz({ ...scene, head: { code: editsSoftMax, outcome: offsetMasks } });
  expect(harmless).toMatchObject({ verdict: 'pass', changes: [] });
  expect(harmless.notes).toContainEqual(expect.stringMatching(/^Base fails \d+ of the graphs too/));
  const outcome = (graph) => offsetMasks(graph) || longRows(graph);
  const { changes } = simulateFuzz({ ...scene, head: { code: editsSoftMax, outcome } });
  expect(changes).toMatchObject([{ name: 'SOFT_MAX(ne=[1025],seed=0)', change: 'regressed' }]);
});

test('old races and errors near the tolerance give no red in 200 seeded runs', () => {
  const { policy, evidence: opening } = simulateFuzz({ base: {}, head: {}, ops: 'SOFT_MAX' });
  const names = [1, 2, 3, 4, 5, 6].map((rows) => `SOFT_MAX(ne=[2,${rows}],seed=${rows})`);
  for (let seed = 0; seed < 200; seed++) {
    const random = seededRandom(seed);
    const rate = random();
    const race = { outcome: () => random() < rate && WRONG };
    // Each side rounds in its own way, and always the same for one input.
    const rounding = () => {
      const errors = new Map();
      return ({ name }) => {
        if (!errors.has(name)) errors.set(name, random() < rate / 4);
        return errors.get(name) && { ...WRONG, severity: 1.2 };
      };
    };
    const sides =
      seed % 2
        ? { base: race, head: race }
        : { base: { outcome: rounding() }, head: { outcome: rounding() } };
    const host = { cores: 1, base: {}, head: {} };
    const session = new FuzzSession({ ...policy, seed }, host, simulatedRunner(sides));
    const evidence = opening.slice(0, -1);
    function* oneRound() {
      const outcomes = yield* session.run('head', names);
      yield* new Triage(session, null).take(failuresAmong(outcomes));
    }
    drive(oneRound(), { record: (item) => evidence.push(item), run: (launch) => launch });
    const { verdict } = judgeFuzz([...evidence, opening.at(-1)], policy).result;
    expect(verdict, `seed ${seed}`).toBe('pass');
  }
});

test('a race that the change brings is blamed, though it shows only half the time', () => {
  const random = seededRandom(1);
  const head = { code: editsSoftMax, outcome: (graph) => random() < 0.5 && longRows(graph) };
  expect(simulateFuzz({ base: {}, head, ops: 'SOFT_MAX' }).verdict).toBe('regression');
});

test('lavapipe is given other subgroup sizes, and a twin its own', () => {
  const isWide = ({ lanes }) => lanes > 8;
  const head = { code: isWide, outcome: (graph) => isWide(graph) && WRONG };
  const scene = { base: {}, head, ops: 'SUM_ROWS' };
  expect(simulateFuzz(scene).ran).toEqual([]);
  const { explanations } = simulateFuzz({ ...scene, device: LAVAPIPE });
  expect(explanations).toMatchObject([
    {
      title: '`SUM_ROWS(seed=0,subgroup=16)`: only when a subgroup has 16 invocations',
      reproducer: expect.stringContaining('LP_NATIVE_VECTOR_WIDTH=512'),
    },
  ]);
  const facts = { twin: { ...shippedTwin('mtt-x300'), source: 'mtt-x300' } };
  const { ran } = simulateFuzz({ ...scene, head: { code: () => 1 }, device: LAVAPIPE, facts });
  expect(new Set(ran.map(({ reportedLanes }) => reportedLanes))).toEqual(new Set([128]));
});

test('nights follow each old bug as one case, try it first, and see it fixed', () => {
  const buggy = { outcome: (graph) => offsetMasks(graph) || longRows(graph) };
  const night = (head, seed, recheckOnBase) =>
    simulateFuzz({
      ...{ base: buggy, head, ops: 'SOFT_MAX' },
      settings: { scope: 'all', budgetSeconds: 40 },
      facts: { seed, recheckOnBase },
    });
  const first = night(buggy, 1, []);
  expect(first.verdict).toBe('pass');
  expect(namesOf(first, 'pre-existing').sort()).toEqual(first.corpus.toSorted());
  expect(first.corpus.toSorted()).toEqual([
    expect.stringMatching(/^SOFT_MAX\(mask=\w+,m=off\d+,seed=0\)$/),
    'SOFT_MAX(ne=[1025],seed=0)',
  ]);

  const second = night({ outcome: offsetMasks }, 2, first.corpus);
  expect(second.ran.slice(0, 2).map(({ name }) => name)).toEqual(first.corpus);
  expect(second.corpus).toBeUndefined();
  expect(namesOf(second, 'pre-existing')).toHaveLength(1);
  expect(namesOf(second, 'fixed')).toEqual(['SOFT_MAX(ne=[1025],seed=0)']);

  // The track also holds a case of the test program with a like name, which is left alone.
  const listed = { states: new Map([['SOFT_MAX(ne=[1025])', 'passed']]), complete: true };
  const known = applyNight({ names: [], states: new Uint8Array() }, listed);
  const before = applyNight(known, observedCasesOf(first.evidence));
  const { names, transitions } = applyNight(before, observedCasesOf(second.evidence));
  expect(transitions.map((it) => [names[it.caseNumber], it.before, it.now])).toEqual([
    ['SOFT_MAX(ne=[1025],seed=0)', 'failed', 'passed'],
  ]);
});

test('with one build, an assertion that many ops meet is one finding', () => {
  const abort = { ...WRONG, kind: 'abort', message: 'ggml-vulkan.cpp: misaligned' };
  const head = { outcome: ({ params }) => params.get('a')?.includes('off') && abort };
  const { evidence, policy } = simulateFuzz({
    head,
    ops: 'SUM_ROWS,ARGMAX,ROLL',
    settings: { budgetSeconds: 30 },
  });
  expect(judgeOneBuild(evidence, policy)).toMatchObject({
    verdict: 'failure',
    explanations: [
      {
        title: expect.stringMatching(/only when a is a view at an offset/),
        finding: { kind: 'assertion' },
      },
    ],
  });
});

test('an op on the skip list is never run, and what the budget left unreached is named', () => {
  const skips = [{ ops: 'ROLL(shift0=3)', reason: 'It hangs the GPU.' }];
  const head = { code: ({ columns }) => columns };
  const job = simulateFuzz({
    base: {},
    head,
    ops: 'ROLL,SCALE',
    settings: { skips, budgetSeconds: 1 },
  });
  expect(new Set(job.ran.map(({ op }) => op))).toEqual(new Set(['SCALE']));
  expect(job.notes).toContainEqual(expect.stringMatching(/^Still unreached: \d+ of the .*`scale`/));
});

test('without the harness a job is unjudged, and stands aside unless the change is the cause', () => {
  const problem = 'it has no shared library of ggml';
  const aside = {
    verdict: 'unjudged',
    isInapplicable: true,
    reason: expect.stringContaining(problem),
  };
  expect(simulateFuzz({ base: {}, head: {}, problem })).toMatchObject({ ...aside, processes: 0 });
  expect(simulateFuzz({ base: { problem }, head: { problem } })).toMatchObject(aside);
  const byHead = simulateFuzz({ base: {}, head: { problem } });
  expect([byHead.verdict, byHead.isInapplicable]).toEqual(['unjudged', undefined]);
});

test.each([
  ['SOFT_MAKS(ne=[1])', /SOFT_MAKS.*Did you mean SOFT_MAX/],
  ['SOFT_MAX(ne=[0])', /ne=\[0]/],
  ['SOFT_MAX(ne=[7])', /SOFT_MAX\(ne=\[7]\)` can't be run: it is too large/],
  ['SQR(subgroup=7)', /subgroup=7: it must be a power of two/],
  ['NO_SUCH_OP', /No case matches NO_SUCH_OP/],
])('%s is refused with its cause', (ops, reason) => {
  const head = { outcome: () => ({ status: 'discarded', message: 'it is too large' }) };
  const job = simulateFuzz({ base: {}, head, ops });
  expect([job.verdict, job.isInapplicable]).toEqual(['unjudged', undefined]);
  expect(job.reason).toMatch(reason);
});

test('shrinking old bugs ends with the budget, and a stopped job still names what failed', () => {
  const scene = { head: { outcome: () => WRONG }, settings: { budgetSeconds: 10 } };
  const { evidence, policy, seconds } = simulateFuzz({ ...scene, ops: 'SOFT_MAX,ROLL,ROPE,SCALE' });
  expect(seconds).toBeLessThan(16);
  const cut = evidence.slice(0, evidence.findIndex(({ type }) => type === 'fuzz-round') + 1);
  const { notes } = judgeOneBuild(withEnd(cut), policy);
  expect(notes).toContainEqual(expect.stringMatching(/^Failed just before the stop.*`ROLL\(/));
});
