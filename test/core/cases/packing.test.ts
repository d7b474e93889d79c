import fc from 'fast-check';
import { expect, it } from 'vitest';
import { pack, unpack } from '../../../core/cases/packing.ts';

it('gives back any set of numbers', () => {
  fc.assert(
    fc.property(fc.uniqueArray(fc.nat(60)), (ids) => {
      expect(unpack(pack(ids), 61)).toEqual(ids.toSorted((a, b) => a - b));
    }),
    { seed: 1 },
  );
});

it('makes no more numbers than there are cases, whatever it is given', () => {
  expect(unpack('0-99999999999,0-99999999999,1', 3)).toEqual([0, 1, 2]);
});
