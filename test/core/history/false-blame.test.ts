import { describe, expect, test } from 'vitest';
import { casesOf } from '../../support/script.js';
import { matmuls } from '../../support/timing-simulation.ts';
import { bisect, node, straight } from './bisecting.ts';

const [SCALE] = casesOf('SCALE', 1).map(({ name }) => name);
const [MATMUL] = matmuls(1);
const FAILS = [{ kind: 'failure', name: SCALE, size: 1 }];

const commit = (id) => ({ kind: 'commit', id: `${id}` });
const scale = (does?) => ({ cases: [{ name: SCALE, does }, ...casesOf('ADD', 2)] });

/** The search goes to the fifth commit first, since it alone touches the op's shader. */
const LURING = straight(20, (n) => [n === 5 ? 'src/vulkan-shaders/scale.comp' : 'README.md']);
const answerOf = (programAt, nodes = LURING, complaints = FAILS) =>
  bisect({ nodes, complaints, programAt: (id) => programAt(Number(id)) }).answers[0];

test('a merge that has the good commit as its second parent is followed into its first', () => {
  const nodes = [node(0, []), node(1, []), node(2, [0]), node(3, [2]), node(4, [3, 1])];
  const programAt = (id) => scale(id >= 2 ? 'fail' : undefined);
  expect(bisect({ nodes, good: '1', complaints: FAILS, programAt }).answers).toEqual([[commit(2)]]);
});

describe('a commit that was reverted', () => {
  const subjects = { 5: 'Tune (#12)', 7: 'Revert "Tune (#12)" (#15)' };
  const nodes = LURING.slice(0, 18).map((it) => {
    const subject = subjects[it.id];
    return subject ? { ...it, subject, files: ['src/ggml-vulkan/ggml-vulkan.cpp'] } : it;
  });
  const isBad = (id) => id === 5 || id === 6 || id >= 16;

  test('is not blamed for the same failure by a later one', () => {
    expect(answerOf((id) => scale(isBad(id) ? 'fail' : undefined), nodes)).toEqual([commit(16)]);
  });

  test('nor for a later slowdown or broken build', () => {
    const slow = [{ kind: 'slowdown', name: MATMUL, size: 1.3 }];
    expect(answerOf((id) => ({ [MATMUL]: isBad(id) ? 1.3 : 1 }), nodes, slow)).toEqual([
      commit(16),
    ]);
    const build = [{ kind: 'build', name: '', size: 1 }];
    expect(answerOf((id) => (isBad(id) ? null : scale()), nodes, build)).toEqual([commit(16)]);
  });

  test('is blamed if the revert mended nothing', () => {
    expect(answerOf((id) => scale(id >= 5 ? 'fail' : undefined), nodes)).toEqual([commit(5)]);
  });
});

describe('a case that goes wrong in two ways', () => {
  const passing = (first, second) => (id) => {
    if (id >= 16) return scale(second);
    return scale(id === 5 || id === 6 ? first : undefined);
  };

  test.each([
    ['crash', 'fail'],
    ['fail', 'crash'],
  ])('is not put down to a passing %s where it now does %s', (first, second) => {
    expect(answerOf(passing(first, second))).toEqual([commit(16)]);
  });

  test('has two culprits if one made it wrong and one made it crash', () => {
    const programAt = (id) => (id >= 16 ? scale('crash') : scale(id >= 5 ? 'fail' : undefined));
    expect(answerOf(programAt)).toEqual([commit(16), commit(5)]);
  });
});
