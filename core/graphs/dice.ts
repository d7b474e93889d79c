import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus';
import { skipN } from 'pure-rand/utils/skipN';

/** Seeded draws. */
export class Dice {
  readonly #generator;

  constructor(seed: number) {
    this.#generator = xoroshiro128plus(Math.imul(seed, 0x9e3779b1));
    // The first numbers of nearby seeds are alike.
    skipN(this.#generator, 16);
  }

  share(): number {
    return uniformFloat64(this.#generator);
  }

  chance(probability: number): boolean {
    return this.share() < probability;
  }

  /** Both ends can come up. */
  integer(min: number, max: number): number {
    return min + Math.floor(this.share() * (max - min + 1));
  }

  pick<Item>(items: readonly Item[]): Item {
    return items[this.integer(0, items.length - 1)] as Item;
  }

  /** Tiles and workgroups end at powers of two, so most sizes are at or beside one. */
  size(max: number): number {
    const power = 2 ** this.integer(0, Math.ceil(Math.log2(max)));
    const anywhere = this.integer(Math.ceil(power / 2), power);
    const edge =
      this.pick([power, power, power, 1.5 * power]) + this.pick([0, 0, 0, 0, -1, 1, 1, 4]);
    const size = Math.floor(this.chance(0.3) ? anywhere : edge);
    return size > max ? this.integer(Math.ceil(max / 2), max) : Math.max(size, 1);
  }
}
