import type { Table } from 'mdast';
import { opOf } from '../../cases/case.ts';
import { groupBy } from '../../group-by.ts';
import type { Timing, TimingProblem, TimingSummary } from '../../protocol/timing.ts';
import { count, listed } from '../../text-format.ts';
import { type Block, bullets, code, folded, heading, list, paragraph, table } from '../document.ts';
import { briefCell, detailedCells, shortCell, timesCell } from './cells.ts';
import { labeller } from './labels.ts';
import { change, duration, span, throughputOf } from './number-format.ts';
import { costsOf, overviewOf, type TimedResult, type TimingFact } from './overview.ts';
import { rowsOf, type TimingTableRow } from './rows.ts';
import { mapsOf } from './type-size-map.ts';

const LEGEND =
  'A change is in time, so + is slower. Only `slower` and `faster` are confirmed, and `?` marks an estimate.';
const ROUGH = " Intervals are 95%; one with ≈ is drawn from the case's usual noise.";

/** One target's timings, with each side's figures. */
export function timingBlocks(result: TimedResult): Block[] {
  if (!result.timingSummary) return [];
  const tableOf = (rows: TimingTableRow[]): Table =>
    table(
      [
        ['Case', 'Base', 'Head', 'Throughput', 'Change', 'Interval'],
        ...rows.map(({ label, cells: [timings = []] }) => [label, ...detailedCells(timings)]),
      ],
      ['left', 'right', 'right', 'right', 'left', 'left'],
    );
  const { main, all } = rowsOf([result.timings]);
  return [
    paragraph(sentences(overviewOf(result))),
    ...predictionBlocks(result.timingSummary),
    tableOf(main),
    ...(all.length > 0 ? mapBlocks(result.timings) : []),
    paragraph(LEGEND + ROUGH),
    ...allCases(all, tableOf),
    paragraph(sentences(costsOf(result))),
  ];
}

/** The speed of each model's row, as its ops predict it. */
export function predictionBlocks({ predictions = [] }: Partial<TimingSummary>): Block[] {
  const label = labeller(predictions.map(({ name }) => name));
  return bullets(
    predictions.map((it) => {
      const [gain, range] = [change(1 / it.ratio), span(1 / it.interval.high, 1 / it.interval.low)];
      const doubt = it.interval.low <= 1 && it.interval.high >= 1 ? '?' : '';
      return `${label([it.name])}: its ops predict ${gain}${doubt} tokens a second (${range}), and alone allow ${throughputOf(it)}.`;
    }),
  );
}

function allCases(rows: TimingTableRow[], tableOf: (rows: TimingTableRow[]) => Table): Block[] {
  return rows.length > 0 ? [folded(`All ${count(rows.length, 'op case')}`, tableOf(rows))] : [];
}

const MAX_MAPS = 3;
/** The table's own rows tell of fewer changes well enough. */
const LEAST_CHANGES_MAPPED = 4;

/** For the ops in which many cases changed: each changed type against size. */
function mapBlocks(timings: Timing[]): Block[] {
  const changesIn = (cells: Timing[][]): number =>
    cells.flat().filter(({ result }) => result === 'slower' || result === 'faster').length;
  return mapsOf(timings)
    .filter(({ rows }) => changesIn(rows.flatMap(({ cells }) => cells)) >= LEAST_CHANGES_MAPPED)
    .slice(0, MAX_MAPS)
    .map(({ op, sizes, rows }) => {
      const changed = rows.filter(({ cells }) => changesIn(cells) > 0);
      const isUsed = (_: unknown, column: number): boolean =>
        changed.some(({ cells }) => cells[column]?.length);
      const lines = changed.map(({ type, cells }) => [
        type,
        ...cells.filter(isUsed).map(([weightiest]) => shortCell(weightiest)),
      ]);
      const header = [`\`${op}\``, ...sizes.filter(isUsed)];
      return table(
        [header, ...lines],
        header.map((_, column) => (column > 0 ? 'right' : 'left')),
      );
    });
}

function sentences(facts: TimingFact[]): string {
  return facts.flatMap(([label, value]) => (value ? [`${label}: ${value}.`] : [])).join(' ');
}

/** One table with a column for each target. */
export function timingTable(
  targets: { target: string; device: string; result: TimedResult }[],
): Block[] {
  const across = (factsOf: (result: TimedResult) => TimingFact[]): string[][] => {
    const all = targets.flatMap(({ result }) => factsOf(result));
    return [...groupBy(all, ([label]) => label)]
      .filter(([, facts]) => facts.some(([, value]) => value))
      .map(([label, facts]) => [label, ...facts.map(([, value]) => value ?? '')]);
  };
  const header = ['', ...targets.map(({ target }) => target)];
  const devices = ['Device', ...targets.map(({ device }) => device)];
  const gap = header.map(() => '');
  const { main, all } = rowsOf(targets.map(({ result }) => result.timings));
  const rows = main.map(({ label, cells }) => [label, ...cells.map(briefCell)]);
  return [
    table([header, devices, ...across(overviewOf), gap, ...rows, gap, ...across(costsOf)]),
    paragraph(LEGEND),
    ...targets.flatMap(({ target, result }) => {
      const predicted = predictionBlocks(result.timingSummary ?? {});
      return predicted.length > 0 ? [paragraph(`On ${target}:`), ...predicted] : [];
    }),
    ...allCases(all, (some) =>
      table([header, ...some.map(({ label, cells }) => [label, ...cells.map(timesCell)])]),
    ),
  ];
}

const TROUBLES: Record<TimingProblem['kind'], string> = {
  'missing-row': 'missing row',
  'invalid-time': 'invalid time',
  crashed: 'crashed',
  hung: 'hung',
  'too-slow': 'too slow for the budget',
  'out-of-memory': 'out of memory',
  unsupported: 'not supported',
  'one-sided': 'present only',
  'not-on-gpu': 'not run by the GPU',
  'wrong-checksum': 'wrong checksum',
  'no-model': 'no usable model',
  'model-too-large': 'too large for the device',
};

const MAX_ITEMS = 12;
const MAX_LINES = 6;

/** Why the slower rows of models are slower, and what has no time and why. */
export function timingDetails(timings: Timing[]): Block[] {
  const label = labeller(timings.map(({ name }) => name));
  const grown = timings
    .filter(({ grew }) => grew.length > 0)
    .map(({ name, grew }) => {
      const ops = grew.map(({ op, base, head }) => `\`${op}\` (${duration(base, head)})`);
      return [paragraph(`${label([name])} lost its time in ${listed(ops)}.`)];
    });
  const troubled = groupBy(
    timings.filter(({ problem }) => problem),
    ({ name, problem }) => [opOf(name), problem?.kind, problem?.sides, problem?.detail].join(),
  );
  const items = [...troubled.values()].map(([first, ...more]) => {
    const cases = more.length > 0 ? ` (${count(more.length + 1, 'case')})` : '';
    return problemBlocks(label([first.name, ...more.map(({ name }) => name)]) + cases, first);
  });
  const hidden = items.splice(MAX_ITEMS).length;
  if (hidden > 0) items.push([paragraph(`${hidden} more, all in the JSON and CSV reports`)]);
  return [...list(grown), ...(items.length > 0 ? [heading(3, 'Not timed'), ...list(items)] : [])];
}

function problemBlocks(label: string, { problem }: Timing): Block[] {
  if (!problem) return [];
  const { kind, sides, detail, finding } = problem;
  const isOfTheFile = kind === 'wrong-checksum' || kind === 'no-model';
  const where = isOfTheFile ? '' : ` on ${listed(sides)}`;
  const more = kind === 'one-sided' || kind === 'unsupported' ? '' : ` ${detail}`;
  return [
    paragraph(`${label}: ${TROUBLES[kind]}${where}.${more}`),
    ...(finding?.lines.length ? [code(finding.lines.slice(0, MAX_LINES))] : []),
  ];
}
