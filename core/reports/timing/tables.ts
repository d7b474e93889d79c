import { opOf } from '../../cases/case.ts';
import { groupBy } from '../../group-by.ts';
import type { Timing, TimingProblem } from '../../protocol/timing.ts';
import { count, listed } from '../../text-format.ts';
import { type Block, code, heading, list, paragraph, table } from '../document.ts';
import { briefCell, detailedCells } from './cells.ts';
import { labeller } from './labels.ts';
import { duration } from './number-format.ts';
import { costsOf, overviewOf, type TimedResult, type TimingFact } from './overview.ts';
import { rowsOf } from './rows.ts';

const LEGEND =
  'A change is in time, so + is slower. Only `slower` and `faster` are confirmed, and `?` marks an estimate.';
const ROUGH = " Intervals are 95%; one with ≈ is drawn from the case's usual noise.";

/** One target's timings, with each side's figures. */
export function timingBlocks(result: TimedResult): Block[] {
  if (!result.timingSummary) return [];
  const header = ['Case', 'Base', 'Head', 'Throughput', 'Change', 'Interval'];
  const rows = rowsOf([result.timings]).map(({ label, cells: [timings = []] }) => [
    label,
    ...detailedCells(timings),
  ]);
  return [
    paragraph(sentences(overviewOf(result))),
    table([header, ...rows], ['left', 'right', 'right', 'right', 'left', 'left']),
    paragraph(LEGEND + ROUGH),
    paragraph(sentences(costsOf(result))),
  ];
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
  const rows = rowsOf(targets.map(({ result }) => result.timings)).map(({ label, cells }) => [
    label,
    ...cells.map(briefCell),
  ]);
  return [
    table([header, devices, ...across(overviewOf), gap, ...rows, gap, ...across(costsOf)]),
    paragraph(LEGEND),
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
  'no-model': 'no such model',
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
