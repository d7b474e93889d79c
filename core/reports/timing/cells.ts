import { extent } from 'simple-statistics';
import { groupBy } from '../../group-by.ts';
import type { SideName } from '../../protocol/job.ts';
import type { Timing } from '../../protocol/timing.ts';
import { geometricMean } from '../../statistics/ratios.ts';
import { type Phrase, strong, words } from '../document.ts';
import { change, duration, span, throughputOf } from './number-format.ts';

const DOUBTS: Record<NonNullable<Timing['doubt']>, string> = {
  unconfirmed: 'surveyed only',
  noisy: 'too noisy to tell',
  disturbed: 'disturbed',
  'fails-tests': 'fails its tests',
  untested: 'not tested',
};

export const wordFor = ({ result, doubt }: Timing): string => (doubt ? DOUBTS[doubt] : result);
const ratiosOf = (timings: Timing[]): number[] => timings.flatMap(({ ratio }) => ratio ?? []);

/** Such as "+7.1% slower". Only what is confirmed is bold. */
export function outcomeOf(timings: Timing[]): Phrase[] {
  const kinds = [...groupBy(timings, wordFor)];
  const [word] = kinds[0] ?? [];
  if (word === undefined) return words('not timed');
  const mean = change(geometricMean(ratiosOf(timings)));
  if (kinds.length > 1) {
    return words(`${mean}: ${kinds.map(([kind, some]) => `${some.length} ${kind}`).join(', ')}`);
  }
  if (word === 'slower' || word === 'faster') {
    return [strong(`${mean} ${word}`, word === 'slower' ? 'bad' : 'good')];
  }
  return words(word === 'same' ? `${mean} same` : `${mean}? ${word}`);
}

/** From the lowest bound of any of these cases to the highest. */
export function intervalOf(timings: Timing[]): string {
  // With no sensitivity, the interval rests on a guess of the noise.
  const intervals = timings.flatMap((it) => (it.sensitivity !== null && it.interval) || []);
  if (intervals.length === 0) return '';
  const bounds = extent(intervals.flatMap(({ low, high }) => [low, high]));
  return `${intervals.every(({ exact }) => exact) ? '' : '≈ '}${span(...bounds)}`;
}

/** A row's cells in a table of one target. Times of different cases don't add up, so a fold has none. */
export function detailedCells(timings: Timing[]): (string | Phrase[])[] {
  const [only] = timings.length === 1 ? timings : [];
  const timeOf = (side: SideName): string =>
    only?.[side] ? duration(only[side].microseconds) : '';
  const throughput = only ? throughputOf(only) : '';
  return [
    timeOf('base'),
    timeOf('head'),
    throughput,
    outcomeOf(timings),
    only ? intervalOf(timings) : '',
  ];
}

/** A row's cell for one target among several. */
export function briefCell(timings: Timing[]): Phrase[] {
  const [only] = timings.length === 1 ? timings : [];
  const rate = only?.subject === 'model' ? `, ${throughputOf(only)}` : '';
  const isSame = timings.every(({ result }) => result === 'same');
  if (isSame && timings.length > 0) return words(`no change${rate}`);
  const isConfirmed = timings.every(({ result }) => result === 'slower' || result === 'faster');
  const range = isConfirmed && timings.length > 0 ? ` (${intervalOf(timings)})` : '';
  return [...outcomeOf(timings), ...words(range + rate)];
}

/** One case's cell for one target among several, with both of its times. */
export function timesCell([timing]: Timing[]): Phrase[] {
  if (!timing?.base || !timing.head) return words('not timed');
  const times = duration(timing.base.microseconds, timing.head.microseconds);
  return [...words(`${times}, `), ...outcomeOf([timing])];
}

/** A change in the fewest characters: bold if it is confirmed, and `=` for none. */
export function shortCell(timing: Timing | undefined): Phrase[] {
  if (!timing?.ratio) return [];
  const { result, ratio } = timing;
  if (result === 'same') return words('=');
  if (result === 'inconclusive') return words(`${change(ratio)}?`);
  return [strong(change(ratio), result === 'slower' ? 'bad' : 'good')];
}
