import { expect, test } from 'vitest';
import { runGraphs, traceGraphs } from '../../../core/graphs/run-graphs.ts';

const nameOf = (seed: number) => `SQR(seed=${seed})`;

type Fate = (seed: number) => 'cpu' | 'gpu' | undefined;

const INVALID_SEED = 9;

/** A harness with two workers, which dies where `fate` says. */
function execute({ script, transcript }, fate: Fate) {
  const report = (json: object) =>
    transcript.push(`vklab-harness ${JSON.stringify(json)}`, 'stdout');
  const given = [...script.matchAll(/^graph (\d+)/gm)].map(([, seed]) => Number(seed));
  const dies = given.some(fate);
  const finished = dies ? given.findIndex(fate) : given.length;
  report({ type: 'device', description: 'GPU' });
  for (const [place, seed] of given.slice(0, finished + 2).entries()) {
    report({ type: 'start', place });
    if (fate(seed) !== 'cpu') report({ type: 'gpu', place });
    if (seed === INVALID_SEED)
      transcript.push('Validation Error: [ VUID-a ] Out of bounds', 'stdout');
    if (place < finished) report({ type: 'graph', place, status: 'passed' });
  }
  if (!dies) report({ type: 'end' });
  const ending = dies ? { code: null, signal: 'SIGSEGV' } : { code: 0, signal: null };
  return { transcript, ...ending, stoppedFor: null, seconds: 1, systemLog: [] };
}

const target = { side: 'head', program: { file: 'program', env: {} }, backend: 'Vulkan0' };

function run(seeds: number[], fate: Fate, seconds?: number, validates?: boolean) {
  const plan = runGraphs({
    ...target,
    names: seeds.map(nameOf),
    workers: 2,
    activity: '',
    hangSeconds: 9,
    seconds,
    validates,
  });
  let step = plan.next();
  while (!step.done) step = plan.next(execute(step.value.request, fate));
  return seeds.map((seed) => step.value.get(nameOf(seed))?.status);
}

test("a death is blamed on its own graph alone, and on none if it is the CPU's", () => {
  const statuses = run([0, 1, 2, 3, 4, 5, 6, 7], (seed) => ({ 1: 'gpu', 4: 'cpu' })[seed]);
  expect(statuses.join(' ')).toBe('passed crashed passed passed discarded passed passed passed');
});

test('when the time is up, only the suspects of a death are still tried', () => {
  const statuses = run([0, 1, 2, 3, 4], (seed) => (seed === 0 ? 'gpu' : undefined), 1);
  expect(statuses).toEqual(['crashed', 'passed', undefined, undefined, undefined]);
});

test("an error of the validation layer's fails its own graph, where that is asked for", () => {
  const seeds = [0, INVALID_SEED, 1];
  expect(run(seeds, () => undefined, undefined, true)).toEqual(['passed', 'failed', 'passed']);
  expect(run(seeds, () => undefined)).toEqual(['passed', 'passed', 'passed']);
});

test.each([
  ['hangs', { stoppedFor: 'silence', silentSeconds: 9 }, 1],
  ['crashes', {}, 8],
])('tracing gives up an op that always %s, and goes on with the others', (_, ending, deaths) => {
  const broken = Array.from({ length: 100 }, (_, n) => nameOf(100 + n));
  const names = [...broken, 'SQRT(seed=1)'];
  const plan = traceGraphs({ ...target, names, workers: 2, activity: '', hangSeconds: 9 });
  let step = plan.next();
  while (!step.done) {
    const execution = execute(step.value.request, (seed) => (seed >= 100 ? 'gpu' : undefined));
    step = plan.next({ ...execution, ...(execution.signal && ending) });
  }
  expect([...step.value.keys()].filter((name) => broken.includes(name))).toHaveLength(deaths);
  expect(step.value.has('SQRT(seed=1)')).toBe(true);
});
