import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Catalogue } from '../../../core/cases/catalogue.ts';
import { selectionMatcher } from '../../../core/cases/selection.ts';
import { filterFor, quickestFilter } from '../../../core/engine/process/launch.ts';

const catalogue = new Catalogue();
for (const [op, size] of Object.entries({ ADD: 4, MUL: 1, MUL_MAT: 6, ROLL: 2, SQR: 3 })) {
  catalogue.append(Array.from({ length: size }, (_, n) => `${op}(n=${n})`));
}

test('the smallest ops are spelt out while there is room, and the largest come first of the rest', () => {
  const wanted = catalogue.ids().slice(0, -2);
  expect(quickestFilter(catalogue, wanted, 50).ops).toBe(
    'SQR(n=0),MUL(n=0),ROLL(n=0),ROLL(n=1),MUL_MAT,ADD',
  );
});

test('the quickest filter selects what the shortest does, within the limit', () => {
  const omitted = fc.subarray(catalogue.ids(), { minLength: 1, maxLength: 15 });
  const property = fc.property(omitted, fc.integer({ min: 40, max: 200 }), (left, limit) => {
    const wanted = catalogue.ids().filter((id) => !left.includes(id));
    const { ops, cases } = quickestFilter(catalogue, wanted, limit);
    const selects = selectionMatcher({ ops });
    expect(catalogue.ids().filter((id) => selects(catalogue.nameOf(id)))).toEqual(cases);
    expect(cases).toEqual(filterFor(catalogue, wanted, limit).cases);
    expect(ops.length).toBeLessThanOrEqual(limit);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
