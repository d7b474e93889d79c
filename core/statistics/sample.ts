import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { sample } from 'simple-statistics';

/** Up to `size` of the items. The same seed gives the same ones. */
export function seededSample<Item>(items: Item[], size: number, seed: number): Item[] {
  const generator = xoroshiro128plus(seed);
  return sample(items, size, () => uniformFloat64(generator));
}
