import { describe, expect, test } from 'vitest';
import { ResidentTranscript } from '../../../../core/suites/timing/resident-samples.ts';
import { WITH_HARNESS } from '../../../support/resident-simulation.ts';
import { matmuls, simulateTiming } from '../../../support/timing-simulation.ts';

const cases = matmuls(5);
const [, bad] = cases;
const CRASH = { code: null, signal: 'SIGSEGV' };
const HANG = { code: null, stoppedFor: 'silence' };
const NO_MEMORY = {
  code: null,
  signal: 'SIGABRT',
  lines: ['vk::Device::allocateMemory: ErrorOutOfDeviceMemory'],
};

const simulate = (more) => simulateTiming({ ...WITH_HARNESS, cases, ...more });
const rowOf = ({ timings }, wanted = bad) => timings.find(({ name }) => name === wanted);
const isResidentHead = (side, method) => side === 'head' && method === 'resident';

describe('a perf case', () => {
  const withTrouble = (does, isStruck, more = {}) =>
    simulate({
      timeOf: (name, ...how) => (name === bad && isStruck(...how) ? does : 100),
      ...more,
    });

  test.each([
    ['crashed', CRASH],
    ['hung', HANG],
  ])('in which head has %s is blamed, and the cases after it are still timed', (kind, does) => {
    const run = withTrouble(does, (side) => side === 'head');
    expect(run.verdict).toBe('regression');
    expect(rowOf(run).problem).toMatchObject({ kind, sides: ['head'] });
    expect(run.named('same')).toHaveLength(4);
  });

  test.each([25, 35, 45, 75, 135])(
    'in which head hangs is no pass when a budget of %d s ends before it is blamed',
    (budgetSeconds) => {
      const hang = (method) => (method ? HANG : { ...HANG, seconds: 60 });
      const run = simulate({
        cases: [bad, cases[0]],
        seconds: 0.1,
        timeOf: (name, side, method) => (name === bad && side === 'head' ? hang(method) : 100),
        policy: { budgetSeconds },
      });
      expect(run.verdict).toBe('unjudged');
      expect(rowOf(run).problem.sides).toEqual(['head']);
    },
  );

  test('that crashes under the harness alone is shown, and not blamed', () => {
    const run = withTrouble(CRASH, isResidentHead);
    expect(run.verdict).toBe('pass');
    expect(rowOf(run).problem.kind).toBe('crashed');
  });

  test.each([
    [{ printed: 'failed to allocate tensors' }, (_, method) => method],
    [NO_MEMORY, isResidentHead],
  ])('that does not fit the device twice is timed one side at a time (%#)', (does, isStruck) => {
    expect(rowOf(withTrouble(does, isStruck))).toMatchObject({ result: 'same', method: 'process' });
  });

  test('that is slow gets a part of the budget and a row, and the others the rest', () => {
    const run = withTrouble(HANG, () => true, { policy: { budgetSeconds: 40 } });
    expect(rowOf(run).problem).toMatchObject({ kind: 'too-slow', sides: ['base', 'head'] });
    expect(run.named('same')).toHaveLength(4);
  });

  test.each([
    ['resident', {}],
    ['process', { harness: undefined }],
  ])('that takes the end of the budget has a row, by the method %s', (_, host) => {
    const run = simulate({
      ...host,
      seconds: 0.1,
      timeOf: (name) => (name === bad ? { seconds: 14.9 } : 100),
      policy: { budgetSeconds: 16, selection: { ops: `${cases[0]},${bad}` } },
    });
    expect(rowOf(run).problem).toMatchObject({ kind: 'too-slow', sides: ['base', 'head'] });
  });
});

describe('a case that only the harness can time', () => {
  const SHAPE = 'ARGMAX(ne=[40,7])';
  const TEST_CASE = 'PAD(n=1)';
  const onHead = (name, does, more = {}) =>
    simulate({
      testCases: [TEST_CASE],
      timeOf: (it, side) => (it !== cases[0] && side === 'head' ? does : 100),
      ...more,
      policy: { selection: { ops: `${name},${cases[0]}` }, ...more.policy },
    });

  test.each([CRASH, HANG])('is blamed for %j on head', (does) => {
    expect(onHead(SHAPE, does).verdict).toBe('regression');
  });

  test('is not blamed for the memory that base holds', () => {
    const run = onHead(SHAPE, NO_MEMORY);
    expect(run.verdict).toBe('pass');
    expect(rowOf(run, SHAPE).problem.kind).toBe('out-of-memory');
  });

  test('has not hung before the hang timeout', () => {
    const slow = { seconds: 16, silentSeconds: 16 };
    const run = onHead(SHAPE, slow, { policy: { budgetSeconds: 120, hangTimeoutSeconds: 60 } });
    expect(run.verdict).toBe('pass');
    expect(rowOf(run, SHAPE).problem).toBeNull();
  });

  test.each([
    [CRASH, 'regression'],
    ['OK', 'unjudged'],
  ])('is judged by the plain program if it is a test case: %j is a %s', (tests, verdict) => {
    expect(onHead(TEST_CASE, CRASH, { tests }).verdict).toBe(verdict);
  });

  test('says so if the harness stops starting, and keeps a time that it has', () => {
    const failingFrom = (pairs) => {
      const run = onHead(SHAPE, 120, { refusesPair: (pair) => pair >= pairs });
      return rowOf(run, SHAPE);
    };
    expect(failingFrom(0).problem.detail).toContain('harness');
    expect(failingFrom(3)).toMatchObject({ ratio: expect.closeTo(1.2), method: 'resident' });
  });
});

test('a process that only says that it waits stops counting as alive', () => {
  const transcript = new ResidentTranscript('head', [], 10);
  const waits = Array.from({ length: 1000 }, () =>
    transcript.push('vklab-harness {"type":"waiting"}', 'stdout'),
  );
  expect([waits[40], waits.at(-1)]).toEqual([true, false]);
});
