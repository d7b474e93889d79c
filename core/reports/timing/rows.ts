import { opOf } from '../../cases/case.ts';
import { groupBy } from '../../group-by.ts';
import type { Timing } from '../../protocol/timing.ts';
import { NOTABLE_CHANGE } from '../../statistics/ratios.ts';
import { count, grouped } from '../../text-format.ts';
import { labeller } from './labels.ts';

/** One case, or several of an op that went the same way on every target. */
export interface TimingTableRow {
  label: string;
  /** For each target, the row's timings that have a ratio. */
  cells: Timing[][];
}

/** How a timing is classed, from the least to the most important. */
const SEVERITIES = ['absent', 'same', 'doubtful', 'gain?', 'faster', 'loss?', 'slower'] as const;
type Severity = (typeof SEVERITIES)[number];

/** Up to this many cases that show no change get a row each. */
const FEW = 10;
const FEW_OF_A_FAMILY = 3;
const MAX_FAMILIES = 20;

function severityOf(timing: Timing | undefined): Severity {
  if (!timing?.ratio) return 'absent';
  if (timing.result !== 'inconclusive') return timing.result;
  if (timing.ratio > 1 + NOTABLE_CHANGE) return 'loss?';
  const hasGained = timing.doubt === 'fails-tests' || timing.doubt === 'untested';
  return hasGained || timing.ratio < 1 - NOTABLE_CHANGE ? 'gain?' : 'doubtful';
}

interface Entry {
  name: string;
  timings: (Timing | undefined)[];
  severities: Severity[];
  rank: number;
  size: number;
}

/** Folds every target's timings into rows: models, then changes by weight, then all the rest. */
export function rowsOf(targets: Timing[][]): TimingTableRow[] {
  const entries = entriesOf(targets);
  const label = labeller(targets.flat().map(({ name }) => name));
  const cellsOf = (some: Entry[]): TimingTableRow['cells'] =>
    targets.map((_, column) => some.flatMap(({ timings }) => timings[column] ?? []));
  const rowOf = ([first, ...more]: [Entry, ...Entry[]]): TimingTableRow => {
    const name = label([first.name, ...more.map((entry) => entry.name)]);
    const suffix = more.length > 0 ? ` (${count(more.length + 1, 'case')})` : '';
    return { label: name + suffix, cells: cellsOf([first, ...more]) };
  };

  const unfolded = (some: Entry[]): TimingTableRow[] => some.map((entry) => rowOf([entry]));

  const isModel = ({ timings }: Entry): boolean => timings.some((it) => it?.subject === 'model');
  const models = unfolded(entries.filter(isModel));
  const ops = entries
    .filter((entry) => !isModel(entry))
    .sort((a, b) => b.rank - a.rank || b.size - a.size);
  const changed = ops.filter(({ rank }) => rank > SEVERITIES.indexOf('doubtful'));
  const byFamily = groupBy(changed, ({ name, severities }) => `${opOf(name)} ${severities}`);
  const families = [...byFamily.values()].slice(0, MAX_FAMILIES);
  const shown = new Set(families.flat());
  const rest = ops.filter((entry) => !shown.has(entry));
  const restLabel = `${grouped(rest.length)} ${shown.size > 0 ? 'other ' : ''}op cases`;
  // Only a table of one target has room for each case's own times.
  const most = targets.length === 1 ? FEW_OF_A_FAMILY : 1;
  return [
    ...models,
    ...families.flatMap((family) => (family.length > most ? [rowOf(family)] : unfolded(family))),
    ...(rest.length > FEW ? [{ label: restLabel, cells: cellsOf(rest) }] : unfolded(rest)),
  ];
}

function entriesOf(targets: Timing[][]): Entry[] {
  const timed = targets.map((timings) => timings.filter(({ ratio }) => ratio !== null));
  const columns = timed.map((timings) => new Map(timings.map((timing) => [timing.name, timing])));
  return [...new Set(timed.flat().map(({ name }) => name))].map((name) => {
    const timings = columns.map((column) => column.get(name));
    const severities = timings.map(severityOf);
    const rank = Math.max(...severities.map((severity) => SEVERITIES.indexOf(severity)));
    const sizes = timings.map((it) => (it?.result === 'same' ? 1 : (it?.ratio ?? 1)));
    const size = Math.max(...sizes.map((ratio) => Math.abs(Math.log(ratio))));
    return { name, timings, severities, rank, size };
  });
}
