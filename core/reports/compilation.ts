import { worstFirst } from '../harness/pipeline-statistics.ts';
import {
  type CaseSample,
  type CompileSummary,
  type NamedPipeline,
  type PathChange,
  STATISTICS,
  type Statistic,
  type StatisticsRow,
} from '../protocol/pipelines.ts';
import { count, grouped, listed } from '../text-format.ts';
import { type Block, heading, type Phrase, paragraph, strong, tableIfAny } from './document.ts';

const MAX_ROWS = 15;
const MAX_PATHS = 8;
const MAX_NAMED = 3;

export const STATISTIC_TITLES: Record<Statistic, string> = {
  spills: 'Spills',
  scratch: 'Scratch (B)',
  occupancy: 'Occupancy',
  'shared-memory': 'Shared (B)',
  registers: 'Registers',
  instructions: 'Instructions',
  'compile-time': 'Compile (ms)',
};

/** What one GPU's compiler made of the change. */
export interface CompiledOn {
  device: string;
  compilation?: CompileSummary;
}

export type DeviceRow = StatisticsRow & { device: string };

/** The rows of all these GPUs, worst first. */
export function deviceRows(gpus: CompiledOn[]): DeviceRow[] {
  return gpus
    .flatMap(
      ({ device, compilation }) => compilation?.statistics.map((row) => ({ ...row, device })) ?? [],
    )
    .sort(worstFirst);
}

/** Such as `64 → 128`, or head's value alone where it did not move. */
export function statisticText(row: StatisticsRow, statistic: Statistic): string {
  const [before, after] = [row.base?.[statistic], row.head[statistic]];
  if (after === undefined) return '';
  const hasMoved = row.worse.includes(statistic) || row.better.includes(statistic);
  if (!hasMoved) return grouped(after);
  return `${before === undefined ? 'new' : grouped(before)} → ${grouped(after)}`;
}

function some(items: string[]): string {
  const rest = items.length - MAX_NAMED;
  return listed(rest > 0 ? [...items.slice(0, MAX_NAMED), `${grouped(rest)} more`] : items);
}

/** Such as `96 of MUL_MAT`. */
export function casesText({ count: cases, ops }: CaseSample): string {
  return `${grouped(cases)} of ${some(ops)}`;
}

function statisticCell(row: StatisticsRow, statistic: Statistic): string | Phrase {
  const text = statisticText(row, statistic);
  return row.worse.includes(statistic) ? strong(text, 'bad') : text;
}

function omitted(total: number, shown: number, noun: string): Block[] {
  if (total <= shown) return [];
  return [paragraph(`And ${count(total - shown, `more ${noun}`)}, all in the JSON report.`)];
}

/** One table of all these GPUs. It has a column only for what moved in one of its rows. */
export function statisticsBlocks(gpus: CompiledOn[]): Block[] {
  const rows = deviceRows(gpus).slice(0, MAX_ROWS);
  if (rows.length === 0) return [];
  const moved = new Set(rows.flatMap(({ worse, better }) => [...worse, ...better]));
  const columns = STATISTICS.filter((statistic) => moved.has(statistic));
  const measured = gpus.filter(({ compilation }) => compilation);
  const ifSeveral = (text: string): string[] => (measured.length > 1 ? [text] : []);
  const total = measured.reduce((sum, it) => sum + (it.compilation?.statisticsCount ?? 0), 0);
  return [
    heading(3, "The compiler's statistics, worst first"),
    ...tableIfAny(
      ['Pipeline', ...ifSeveral('GPU'), ...columns.map((it) => STATISTIC_TITLES[it]), 'Cases'],
      rows.map((row) => [
        `\`${row.name}\``,
        ...ifSeveral(row.device),
        ...columns.map((statistic) => statisticCell(row, statistic)),
        casesText(row.cases),
      ]),
    ),
    ...omitted(total, rows.length, 'row'),
  ];
}

/** Constants are given where they alone tell the two sides apart. */
export function pathText({ from, to }: PathChange, side: 'from' | 'to'): string {
  const [own, other] = side === 'from' ? [from, to] : [to, from];
  const describe = ({ name, constants }: NamedPipeline): string =>
    other.some((it) => it.name === name) ? `\`${name}\` (${constants.join(', ')})` : `\`${name}\``;
  return some(own.map(describe)) || 'nothing';
}

export function pathBlocks(compilation: CompileSummary | undefined): Block[] {
  const paths = compilation?.paths.slice(0, MAX_PATHS) ?? [];
  if (!compilation || paths.length === 0) return [];
  return [
    heading(3, 'Cases that take another path'),
    ...tableIfAny(
      ['Cases', 'Base dispatches', 'Head dispatches'],
      paths.map((path) => [casesText(path.cases), pathText(path, 'from'), pathText(path, 'to')]),
    ),
    ...omitted(compilation.pathCount, paths.length, 'path'),
  ];
}

export function compilationLine(compilation: CompileSummary | undefined): string {
  if (!compilation) return '';
  const { changedCases, compiled } = compilation;
  const cases = `they differ in ${count(changedCases, 'case')}`;
  return `Pipelines: ${cases}, and the driver compiled ${grouped(compiled)} of head's.`;
}
