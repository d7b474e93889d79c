import fc from 'fast-check';
import { expect, test } from 'vitest';
import { advanceSearch, searchAmong } from '../../../core/health/host-crash-search.ts';

function search(size, isLethal) {
  const cases = Array.from({ length: size }, (_, n) => `ADD(n=${n})`);
  let progress = { search: searchAmong({ side: 'head', cases }) };
  let reboots = 0;
  while ('search' in progress) {
    const { side, cases: left, width } = progress.search;
    const wentDown = left.slice(0, width).some((name) => isLethal(name, side));
    reboots += Number(wentDown);
    progress = advanceSearch(progress.search, wentDown);
  }
  return { ...progress, reboots };
}

test('a search finds the case in three reboots, and one more if base has it too', () => {
  const sizes = fc.oneof(fc.integer({ min: 1, max: 70 }), fc.constant(32_768));
  const property = fc.property(sizes, fc.nat(), fc.boolean(), (size, place, onlyOnHead) => {
    const culprit = `ADD(n=${place % size})`;
    const found = search(
      size,
      (name, side) => name === culprit && (side === 'head' || !onlyOnHead),
    );
    expect(found).toMatchObject({ culprit, onlyOnHead });
    expect(found.reboots).toBeLessThanOrEqual(onlyOnHead ? 3 : 4);
  });
  fc.assert(property, { seed: 9, numRuns: 40 });
});

test('a search blames no case if the machine survives them all', () => {
  expect(search(100, () => false)).toEqual({ culprit: null, onlyOnHead: false, reboots: 0 });
});
