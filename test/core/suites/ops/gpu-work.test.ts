import { describe, expect, test } from 'vitest';
import { casesOf } from '../../../support/script.js';
import { simulateCompare, simulateOps } from '../../../support/simulation.ts';

const SHADERS = { ADD: 'add_f32', ADD_ID: 'add_id_f32', SCALE: 'scale_f32', CPY: 'cpy_f32_f16' };

function build(onCpu: string[] = [], more = []) {
  const cases = Object.entries(SHADERS).flatMap(([op, shader]) =>
    casesOf(op, 3, () => (onCpu.includes(op) ? {} : { shader })),
  );
  const shaders = Object.fromEntries(Object.values(SHADERS).map((name) => [name, '1']));
  return { cases: [...cases, ...more], shaders };
}

const ALL = Object.keys(SHADERS);
const blamedIn = ({ changes }) => changes.map(({ name, change }) => `${change} ${name}`);

test('the proof costs a process only for an op that no dispatched shader is named after', () => {
  const processes = (more) => {
    const result = simulateCompare({ base: build([], more), head: build([], more) });
    expect(result).toMatchObject({ verdict: 'pass', notes: [] });
    return result.commands.filter(({ listOnly }) => !listOnly).length;
  };
  expect(processes([])).toBe(1);
  expect(processes([{ name: 'NORM_SCALE(n=1)', shader: 'scale_f32' }])).toBe(2);
});

describe.each([
  ['the whole backend', ALL, ['ADD', 'ADD_ID', 'SCALE']],
  ['one op', ['SCALE'], ['SCALE']],
  ["an op whose name holds another's", ['ADD_ID'], ['ADD_ID']],
  ["an op whose name is in another's", ['ADD'], ['ADD']],
])('%s computing on the CPU', (_, onCpu, blamed) => {
  test('is the fault of a change that moves it there', () => {
    const result = simulateCompare({ base: build(), head: build(onCpu) });
    expect(result.verdict).toBe('regression');
    expect(blamedIn(result)).toEqual(
      blamed.flatMap((op) => casesOf(op, 3)).map(({ name }) => `regressed ${name}`),
    );
    expect(result.explanations[0].finding.kind).toBe('no-gpu');
  });

  test('is unjudged where base does the same, or there is none', () => {
    const unjudged = { verdict: 'unjudged', reason: expect.stringContaining(blamed[0]) };
    expect(simulateCompare({ base: build(onCpu), head: build(onCpu) })).toMatchObject(unjudged);
    expect(simulateOps({ head: build(onCpu) })).toMatchObject(unjudged);
  });
});

describe('an op with several types', () => {
  const typed = (shaders: Record<string, string | undefined>) =>
    build(
      [],
      Object.entries(shaders).map(([type, shader]) => ({ name: `ADD(type=${type},n=1)`, shader })),
    );
  const onGpu = typed({ f32: 'add_f32', f16: 'add_f32' });
  const halfOnCpu = typed({ f32: 'add_f32', f16: undefined });

  test('regresses when one type moves to the CPU', () => {
    const result = simulateCompare({ base: onGpu, head: halfOnCpu });
    expect(result.verdict).toBe('regression');
    expect(blamedIn(result)).toEqual(['regressed ADD(type=f16,n=1)']);
    expect(result.explanations[0].finding.kind).toBe('no-gpu');
  });

  test("passes when a type runs another's shader, or needs none on base either", () => {
    expect(simulateCompare({ base: onGpu, head: onGpu }).verdict).toBe('pass');
    expect(simulateCompare({ base: halfOnCpu, head: halfOnCpu }).verdict).toBe('pass');
  });
});

test('a backend on the CPU does not pass under a budget', () => {
  const head = { ...build(), cases: casesOf('ADD', 50, () => ({ seconds: 0.1 })) };
  expect(simulateOps({ head, policy: { budgetSeconds: 0.6 } }).verdict).toBe('unjudged');
});

test('copies, views and empty tensors need no dispatch, and the report names them', () => {
  const idle = [{ name: 'VIEW(n=1)' }, { name: 'ROLL(ne=[4,0,1,1])' }];
  const result = simulateCompare({ base: build([], idle), head: build(['CPY'], idle) });
  expect(result).toMatchObject({
    verdict: 'pass',
    notes: [expect.stringMatching(/no proof that the GPU computed CPY, VIEW and ROLL/)],
  });
});

test('an op passes if any of its cases dispatches, whatever the shader is called', () => {
  const odd = casesOf('ROLL', 5, (n) => (n === 3 ? { shader: 'scale_f32' } : {}));
  expect(simulateOps({ head: build([], odd) })).toMatchObject({ verdict: 'pass', notes: [] });
});

test('another backend passes, and the report says that there is no proof', () => {
  expect(simulateOps({ head: { ...build(ALL), backend: 'CUDA0' } })).toMatchObject({
    verdict: 'pass',
    notes: [expect.stringMatching(/no proof.*CUDA0/)],
  });
});
