import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ShaderIndex } from '../../../../core/layer/shader-index.ts';
import { pipeline, simulate } from './simulation.ts';

const policy = { shadersOnly: true };
const casesOf = (op, count, given) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${op}(n=${n})`, given]));
const build = (scale, add = {}) => ({
  ...casesOf('ADD', 100, [pipeline('add', add)]),
  ...casesOf('SOFTCAP', 3, [pipeline('tanh'), pipeline('scale', scale)]),
});

test("head traces only a changed shader's cases, and one in fifty of the others", () => {
  const head = build({ edit: 1, compiles: 'error' });
  const { result, traced } = simulate({ base: build({}), head, policy });
  expect(traced).toEqual({ base: [103], head: [3 + 2] });
  expect(result).toMatchObject({ verdict: 'regression', counts: { passed: 100, failed: 3 } });
});

test('all are traced if the host code turns out to differ after all', () => {
  const head = build({ edit: 1 }, { constants: [64], compiles: 'error' });
  const { result, traced } = simulate({ base: build({}), head, policy });
  expect(traced.head).toEqual([5, 103]);
  expect(result).toMatchObject({ verdict: 'regression', counts: { passed: 3, failed: 100 } });
});

test('the result is that of tracing every case', () => {
  const shaders = ['add', 'scale', 'tanh', 'norm'];
  const uses = fc.oneof(fc.subarray(shaders, { minLength: 1 }), fc.constant('unsupported'));
  const edit = fc.record({ edit: fc.constant(1), compiles: fc.constantFrom({}, 'error', 'crash') });
  const edits = fc.dictionary(fc.constantFrom(...shaders), edit);
  const buildOf = (cases, edited) =>
    Object.fromEntries(
      cases.map((names, n) => [
        `ADD(n=${n})`,
        Array.isArray(names) ? names.map((name) => pipeline(name, edited[name])) : names,
      ]),
    );
  fc.assert(
    fc.property(fc.array(uses, { minLength: 1 }), edits, (cases, edited) => {
      const sides = { base: buildOf(cases, {}), head: buildOf(cases, edited) };
      expect(simulate({ ...sides, policy }).result).toEqual(simulate(sides).result);
    }),
    { seed: 1, numRuns: 100 },
  );
});

test('code is kept only if each shader that had it still has it', () => {
  const indexOf = (hashes) =>
    new ShaderIndex(Object.entries(hashes).map(([name, hash]) => ({ name, hash, key: hash })));
  const base = indexOf({ add: 'a', addFast: 'a', norm: 'n', roll: 'r' });
  expect(base.keysKeptIn(indexOf({ add: 'a', addFast: 'b', norm: 'n' }))).toEqual(new Set(['n']));
});
