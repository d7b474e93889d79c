import { mean, sum } from 'simple-statistics';
import * as z from 'zod';
import type { Catalogue } from '../cases/catalogue.ts';
import { groupBy } from '../group-by.ts';

/** A block is this many cases in a row of one op. Neighbours share their types, and so their cost. */
const BLOCK_CASES = 32;

/** The seconds that each block takes on a device, by its op and its number in that op: `MUL_MAT 3`. */
export const durationsSchema = z.record(z.string(), z.number().nonnegative());
export type Durations = z.infer<typeof durationsSchema>;

/** Some cases, and the time that they are expected to take. */
export interface TimedCases {
  cases: number[];
  seconds: number;
}

export function opOfBlock(key: string): string {
  return key.replace(/ \d+$/, '');
}

function blocksOf(catalogue: Catalogue): { key: string; cases: number[] }[] {
  return [...groupBy(catalogue.ids(), (id) => catalogue.opOf(id))].flatMap(([op, cases]) =>
    Array.from({ length: Math.ceil(cases.length / BLOCK_CASES) }, (_, block) => ({
      key: `${op} ${block}`,
      cases: cases.slice(block * BLOCK_CASES, (block + 1) * BLOCK_CASES),
    })),
  );
}

/** From the seconds of single cases. A block of which only a few ran is not guessed at. */
export function durationsOf(catalogue: Catalogue, seconds: Map<number, number>): Durations {
  const entries = blocksOf(catalogue).flatMap(({ key, cases }): [string, number][] => {
    const measured = cases.flatMap((id) => seconds.get(id) ?? []);
    if (measured.length < cases.length / 2) return [];
    return [[key, toMilliseconds(mean(measured) * cases.length)]];
  });
  return Object.fromEntries(entries);
}

/** Averages the latest durations with the known ones, since one job's measurements are noisy. */
export function blendDurations(known: Durations, latest: Durations): Durations {
  const entries = Object.entries(latest).map(([key, seconds]) => [
    key,
    toMilliseconds(mean([seconds, known[key] ?? seconds])),
  ]);
  return { ...known, ...Object.fromEntries(entries) };
}

/**
 * Groups these cases by block. A block with no known time gets the mean of its op, or of all ops.
 */
export function piecesOf(
  catalogue: Catalogue,
  wanted: number[],
  durations: Durations,
): TimedCases[] {
  const known = Object.entries(durations);
  const byOp = groupBy(known, ([key]) => opOfBlock(key));
  const guess = (key: string): number => {
    const alike = byOp.get(opOfBlock(key)) ?? known;
    return sum(alike.map(([, seconds]) => seconds)) / Math.max(alike.length, 1);
  };
  const isWanted = new Set(wanted);
  return blocksOf(catalogue).flatMap(({ key, cases: all }) => {
    const cases = all.filter((id) => isWanted.has(id));
    if (cases.length === 0) return [];
    return { cases, seconds: ((durations[key] ?? guess(key)) * cases.length) / all.length };
  });
}

function toMilliseconds(seconds: number): number {
  return Math.round(seconds * 1000) / 1000;
}
