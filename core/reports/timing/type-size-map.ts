import { opOf, parseCase, typesOf } from '../../cases/case.ts';
import { groupBy } from '../../group-by.ts';
import type { Timing } from '../../protocol/timing.ts';
import { NATURALLY } from './labels.ts';
import { byWeight } from './rows.ts';

/** One op's timings, laid out by type and size. */
export interface TypeSizeMap {
  op: string;
  /** Such as `n=512` or `≥4096 elements`. */
  sizes: string[];
  /** Each cell has its cases, with the one that matters most first. */
  rows: { type: string; cells: Timing[][] }[];
}

const MAX_SIZES = 12;

/** The parameters that count tokens, by which ggml chooses between kernels. */
const TOKEN_KEYS = ['n', 'nb', 'n_tokens', 'n_seq_tokens'];

/** A map for each op that has several types or sizes, the op with the weightiest change first. */
export function mapsOf(timings: Timing[]): TypeSizeMap[] {
  const timed = timings.filter(({ subject, ratio }) => subject === 'op' && ratio !== null);
  return [...groupBy(timed.sort(byWeight), ({ name }) => opOf(name))]
    .map(([op, own]) => mapOf(op, own))
    .filter(({ sizes, rows }) => sizes.length * rows.length > 1);
}

function mapOf(op: string, timings: Timing[]): TypeSizeMap {
  const cases = timings.map((timing) => ({ timing, params: parseCase(timing.name).params }));
  const key = TOKEN_KEYS.find((it) => cases.every(({ params }) => Number(params.get(it)) > 0));
  const sized = cases.map(({ timing, params }) => ({
    timing,
    size: key ? Number(params.get(key)) : elementsOf(params),
  }));
  const bounds = lowerBoundsOf(sized.map(({ size }) => size));
  const columnOf = (size: number): number => bounds.findLastIndex((bound) => bound <= size);
  const sizes = bounds.map((bound, column) => {
    const isRange = sized.some(({ size }) => size > bound && columnOf(size) === column);
    return key ? `${key}${isRange ? '≥' : '='}${bound}` : `${isRange ? '≥' : ''}${bound} elements`;
  });
  const rows = [...groupBy(sized, ({ timing }) => typesOf(timing.name)[0]?.[1] ?? '')]
    .map(([type, own]) => {
      const columns = groupBy(own, ({ size }) => columnOf(size));
      const cells = bounds.map((_, column) => columns.get(column)?.map((it) => it.timing) ?? []);
      return { type, cells };
    })
    .sort((a, b) => NATURALLY(a.type, b.type));
  return { op, sizes, rows };
}

/** Of the case's first shape. */
function elementsOf(params: Map<string, string>): number {
  const shape = [...params].find(([key, value]) => /^ne|_ne$/.test(key) && value.startsWith('['));
  return (shape?.[1].match(/\d+/g) ?? []).reduce((all, length) => all * Number(length), 1);
}

/** The smallest size of each column. Where there are too many, the nearest share one. */
function lowerBoundsOf(sizes: number[]): number[] {
  let bounds = [...new Set(sizes)].sort((a, b) => a - b);
  for (let step = 1.1; bounds.length > MAX_SIZES; step *= step) {
    const kept: number[] = [];
    for (const size of bounds) if (!(size < step * (kept.at(-1) ?? 0))) kept.push(size);
    bounds = step === Number.POSITIVE_INFINITY ? kept.slice(0, MAX_SIZES) : kept;
  }
  return bounds;
}
