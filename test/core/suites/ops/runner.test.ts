import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { casesOf } from '../../../support/script.js';
import { simulateOps } from '../../../support/simulation.ts';

const at = (deeds) => (n) => deeds[n] ?? {};

/** The cases that did not pass, as `n: outcome`. */
function trouble({ cases }) {
  const others = cases.filter(({ outcome }) => outcome !== 'passed');
  return Object.fromEntries(others.map(({ name, outcome }) => [/n=(\d+)/.exec(name)[1], outcome]));
}

it('lists once and runs once when nothing goes wrong', () => {
  const run = simulateOps({ head: { cases: [...casesOf('ADD', 300), ...casesOf('MUL', 300)] } });
  expect(run).toMatchObject({ verdict: 'pass', counts: { passed: 600 } });
  expect(run.commands).toMatchObject([{ listOnly: true }, { ops: undefined, workers: 4 }]);
});

describe.each([1, 4])('with -j %i', (workers) => {
  const run = (head, policy = {}) => simulateOps({ head, policy: { workers, ...policy } });

  it.each(['results', 'names', 3, 20])('finds each culprit when flushing is %s', (flush) => {
    const deeds = {
      0: { does: 'crash' },
      17: { does: 'hang' },
      18: { does: 'fail' },
      59: { does: 'crash' },
    };
    const result = run({ flush, cases: casesOf('ADD', 60, at(deeds)) });
    expect(trouble(result)).toEqual({ 0: 'crashed', 17: 'hung', 18: 'failed', 59: 'crashed' });
    expect(result.verdict).toBe('failure');
  });

  it('gets through many crashes in a row with about a process each', () => {
    const result = run({ cases: casesOf('ADD', 200, (n) => (n < 150 ? { does: 'crash' } : {})) });
    expect(result.counts).toMatchObject({ crashed: 150, passed: 50 });
    expect(result.commands.length).toBeLessThan(150 * 1.5);
  });

  it('blames a crash that needs its neighbours on the case that it strikes', () => {
    const deeds = { 8: { does: 'crash', after: 'ADD(type=f32,n=2)' } };
    const result = run({ cases: casesOf('ADD', 40, at(deeds)) });
    expect(trouble(result)).toEqual({ 8: 'crashed' });
    expect(result.explanations[0].title).toContain('only after other cases');
  });

  it('fails on a crash at exit, and blames no case', () => {
    const result = run({ atExit: 1, cases: casesOf('ADD', 10) });
    expect(result).toMatchObject({ verdict: 'failure', counts: { passed: 10 } });
    expect(result.reason).toBe('The program crashed at exit, after its last case.');
  });

  it('tells the second of two cases with one name from the case after the first', () => {
    const twice = { name: 'ADD(type=f32,n=1)' };
    const cases = [...casesOf('ADD', 4), { ...twice, does: 'crash' }, ...casesOf('MUL', 1)];
    const result = run({ cases });
    expect(result.cases).toHaveLength(5);
    expect(trouble(result)).toEqual({ 1: 'crashed' });
  });

  it('asks again for a garbled line, and never passes a case that stays unheard', () => {
    const once = run({
      cases: casesOf('ADD', 10, at({ 1: { does: 'garble', after: 'ADD(type=f32,n=0)' } })),
    });
    expect(once).toMatchObject({ verdict: 'pass', counts: { passed: 10 } });
    const always = run({ cases: casesOf('ADD', 10, at({ 9: { does: 'garble' } })) });
    expect(always).toMatchObject({ verdict: 'unjudged', counts: { passed: 9, 'not-run': 1 } });
  });

  it('takes a failed allocation from the closing list', () => {
    const result = run({ cases: casesOf('ADD', 5, at({ 2: { does: 'no-memory' } })) });
    expect(result.cases[2]).toMatchObject({ outcome: 'failed', kind: 'out-of-memory' });
  });

  it('does not call a slow case a hang', () => {
    const result = run(
      { cases: casesOf('ADD', 9, at({ 4: { seconds: 25 } })) },
      { hangTimeoutSeconds: 10 },
    );
    expect(result).toMatchObject({ verdict: 'pass', counts: { passed: 9 } });
  });

  it('stops early when the device dies, and keeps the case that it died in', () => {
    const result = run({ cases: casesOf('ADD', 5000, at({ 50: { does: 'kill-device' } })) });
    expect(result.verdict).toBe('unjudged');
    expect(result.counts.crashed).toBe(1);
    expect(result.commands.length).toBeLessThan(15);
  });

  it('finds the cases that another backend does not list, through a crash', () => {
    const cases = [
      ...casesOf('ADD', 30, at({ 3: { does: 'crash' } })),
      { name: 'FUSED(n=99)', wholeGraph: true, does: 'fail' },
    ];
    const result = run({ backend: 'SYCL0', cases });
    expect(trouble(result)).toEqual({ 3: 'crashed', 99: 'failed' });
  });

  it('does not blame a listed case for the crash of an unlisted one', () => {
    const cases = [{ name: 'FUSED(n=99)', wholeGraph: true, does: 'crash' }, ...casesOf('ADD', 5)];
    const result = run({ backend: 'SYCL0', cases });
    expect(result).toMatchObject({ verdict: 'failure', counts: { passed: 5, crashed: 0 } });
  });
});

it('blames no case for a driver that breaks under -j', () => {
  const result = simulateOps({ head: { inParallel: 1, cases: casesOf('ADD', 2000) } });
  expect(result).toMatchObject({ verdict: 'failure', counts: { passed: 2000 } });
  expect(result.reason).toContain('under `-j 4`');
});

it('is unjudged when the program finds no device and exits with 0', () => {
  const result = simulateOps({ head: { noDevice: true, cases: casesOf('ADD', 5) } });
  expect(result).toMatchObject({ verdict: 'unjudged', reason: expect.stringContaining('no GPU') });
});

it('is unjudged when every selected case is unsupported', () => {
  const head = { cases: casesOf('ADD', 5, () => ({ does: 'unsupported' })) };
  expect(simulateOps({ head }).verdict).toBe('unjudged');
});

it('keeps each command line inside the limit of Windows', () => {
  const head = { cases: casesOf('ADD', 9000) };
  const result = simulateOps({
    head,
    os: 'win32',
    policy: { selection: { params: 'n=.*[1-9]$' } },
  });
  expect(result.counts.passed).toBe(8100);
  expect(Math.max(...result.commands.map(({ ops = '' }) => ops.length))).toBeLessThan(30_000);
});

it('gives up on an op that keeps hanging, and says so', () => {
  const cases = [
    ...casesOf('ADD', 5),
    ...casesOf('MUL', 3000, () => ({ does: 'hang' })),
    ...casesOf('SUB', 5),
  ];
  const result = simulateOps({ head: { cases } });
  expect(result).toMatchObject({ verdict: 'failure', counts: { passed: 10 } });
  expect(result.leftOut).toEqual([
    { cases: 3000 - result.counts.hung, reason: expect.stringContaining('in MUL') },
  ]);
  expect(result.seconds).toBeLessThan(1800);
});

it('forgives one wrong result that never returns, but not damaged sentinels', () => {
  const verdictsFor = (does) => {
    const head = { cases: casesOf('ADD', 3, at({ 1: { does, rate: 0.03 } })) };
    const runs = Array.from({ length: 200 }, (_, seed) => simulateOps({ head, seed }));
    const once = runs.filter(({ cases }) => cases[1].failures === 1 && cases[1].runs > 1);
    return once.map(({ verdict }) => verdict);
  };
  expect(verdictsFor('fail')).toContain('pass');
  expect(new Set(verdictsFor('sentinel'))).toEqual(new Set(['failure']));
});

it('loses no case and blames no innocent one, whatever the script', () => {
  const deed = fc.oneof(
    { weight: 12, arbitrary: fc.constant({}) },
    fc.record({
      does: fc.constantFrom('crash', 'hang', 'fail', 'sentinel', 'unsupported', 'no-memory'),
    }),
    fc.record({ does: fc.constantFrom('crash', 'hang', 'fail'), rate: fc.constantFrom(0.1, 0.5) }),
  );
  const expected = { crash: 'crashed', hang: 'hung', unsupported: 'unsupported' };
  const scenes = fc.record({
    deeds: fc.array(deed, { maxLength: 80, size: 'max' }),
    flush: fc.constantFrom('results', 'names'),
    workers: fc.constantFrom(1, 2, 8),
    seed: fc.nat(),
  });
  fc.assert(
    fc.property(scenes, ({ deeds, flush, workers, seed }) => {
      const cases = [...deeds, {}].map((it, n) => ({ name: `OP${n % 3}(n=${n})`, ...it }));
      const result = simulateOps({
        head: { flush, cases },
        seed,
        policy: { workers, hangTimeoutSeconds: 1 },
      });
      expect(result.cases.map(({ name }) => name)).toEqual(cases.map(({ name }) => name));
      for (const [index, { does, rate }] of cases.entries()) {
        const own = does ? (expected[does] ?? 'failed') : 'passed';
        expect(rate ? [own, 'passed'] : [own]).toContain(result.cases[index].outcome);
      }
    }),
    { seed: 20_261_225, numRuns: 150 },
  );
});

it('does not blame an unsupported case for a death that came just before it', () => {
  const late = { name: 'ADD(type=f32,n=1)', does: 'crash', after: 'ADD(type=f32,n=0)' };
  const cases = [...casesOf('ADD', 1), { ...late, otherwise: 'unsupported' }];
  const result = simulateOps({ head: { cases }, policy: { workers: 1 } });
  expect(trouble(result)).toEqual({ 1: 'unsupported' });
  expect(result.reason).toContain('crashed between two cases');
});
