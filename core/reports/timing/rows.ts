import { opOf } from '../../cases/case.ts';
import { groupBy } from '../../group-by.ts';
import type { Timing } from '../../protocol/timing.ts';
import { NOTABLE_CHANGE } from '../../statistics/ratios.ts';
import { count, grouped } from '../../text-format.ts';
import { labeller, NATURALLY } from './labels.ts';

/** One case, or several of an op that went the same way on every target. */
export interface TimingTableRow {
  label: string;
  /** For each target, the row's timings that have a ratio. */
  cells: Timing[][];
}

/** How a timing is classed, from the least to the most important. */
const SEVERITIES = ['absent', 'same', 'doubtful', 'gain?', 'faster', 'loss?', 'slower'] as const;
type Severity = (typeof SEVERITIES)[number];

/** What a reader takes in at a glance. The table of all cases has the others. */
const MAX_ROWS = 12;

function severityOf(timing: Timing | undefined): Severity {
  if (!timing?.ratio) return 'absent';
  if (timing.result !== 'inconclusive') return timing.result;
  if (timing.ratio > 1 + NOTABLE_CHANGE) return 'loss?';
  const hasGained = timing.doubt === 'fails-tests' || timing.doubt === 'untested';
  return hasGained || timing.ratio < 1 - NOTABLE_CHANGE ? 'gain?' : 'doubtful';
}

const rankOf = (timing: Timing | undefined): number => SEVERITIES.indexOf(severityOf(timing));

/** How far a timing is from no change. */
function sizeOf(timing: Timing | undefined): number {
  return timing?.result === 'same' ? 0 : Math.abs(Math.log(timing?.ratio ?? 1));
}

/** Sorts slowdowns before gains, what is confirmed before what is not, and the larger first. */
export function byWeight(a: Timing, b: Timing): number {
  return rankOf(b) - rankOf(a) || sizeOf(b) - sizeOf(a);
}

interface Entry {
  name: string;
  timings: (Timing | undefined)[];
  severities: Severity[];
  rank: number;
  size: number;
}

export interface TimingTableRows {
  /** Models, then the weightiest changes, then one row for all the rest. */
  main: TimingTableRow[];
  /** A row for each op case, by name. Empty where `main` has them all. */
  all: TimingTableRow[];
}

export function rowsOf(targets: Timing[][]): TimingTableRows {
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
  const ops = entries
    .filter((entry) => !isModel(entry))
    .sort((a, b) => b.rank - a.rank || b.size - a.size);
  const changed = ops.filter(({ rank }) => rank > SEVERITIES.indexOf('doubtful'));
  // Only a table of one target has room for each case's own times.
  const families = groupBy(changed, ({ name, severities }) =>
    targets.length === 1 ? name : `${opOf(name)} ${severities}`,
  );
  const shown = weightiest([...families.values()]);
  const isShown = new Set(shown.flat());
  const rest = ops.filter((entry) => !isShown.has(entry));
  const restLabel = `${grouped(rest.length)} ${shown.length > 0 ? 'other ' : ''}op cases`;
  const opRows = [
    ...shown.map(rowOf),
    ...(rest.length > Math.max(MAX_ROWS - shown.length, 1)
      ? [{ label: restLabel, cells: cellsOf(rest) }]
      : unfolded(rest)),
  ];
  const all = opRows.length < ops.length ? unfolded(ops) : [];
  return {
    main: [...unfolded(entries.filter(isModel)), ...opRows],
    all: all.sort((a, b) => NATURALLY(a.label, b.label)),
  };
}

/** Each severity gets rows in turn, so that many slowdowns don't hide the largest gain. */
function weightiest<Family extends [Entry, ...Entry[]]>(families: Family[]): Family[] {
  const byRank = [...groupBy(families, ([{ rank }]) => rank).values()];
  const inTurns = byRank
    .flatMap((some) => some.map((family, turn) => ({ family, turn })))
    .sort((a, b) => a.turn - b.turn);
  const kept = new Set(inTurns.slice(0, MAX_ROWS).map(({ family }) => family));
  return families.filter((family) => kept.has(family));
}

function entriesOf(targets: Timing[][]): Entry[] {
  const timed = targets.map((timings) => timings.filter(({ ratio }) => ratio !== null));
  const columns = timed.map((timings) => new Map(timings.map((timing) => [timing.name, timing])));
  return [...new Set(timed.flat().map(({ name }) => name))].map((name) => {
    const timings = columns.map((column) => column.get(name));
    const severities = timings.map(severityOf);
    const [rank, size] = [Math.max(...timings.map(rankOf)), Math.max(...timings.map(sizeOf))];
    return { name, timings, severities, rank, size };
  });
}
