import { median } from 'simple-statistics';
import { groupBy } from '../../group-by.ts';
import type { JobResult } from '../../protocol/result.ts';
import { isTrustworthy, type Timing } from '../../protocol/timing.ts';
import { count } from '../../text-format.ts';
import { type Block, folded, literal, type Phrase, paragraph, table } from '../document.ts';
import { shortCell } from './cells.ts';
import { labeller, NATURALLY } from './labels.ts';
import { change, duration, throughput } from './number-format.ts';

/** One of several heads, each of which was timed against the same base. */
export interface TunedHead extends Partial<Pick<JobResult, 'timings' | 'timingSummary'>> {
  label: string;
}

export interface BestHeads {
  name: string;
  /** The fastest, then those whose intervals reach its own. None where no head beats base. */
  heads: string[];
}

interface TunedCase extends BestHeads {
  /** One for each head. */
  timings: (Timing | undefined)[];
}

function tunedCases(heads: TunedHead[]): TunedCase[] {
  const columns = heads.map(({ timings = [] }) => new Map(timings.map((it) => [it.name, it])));
  const timed = heads.flatMap(({ timings = [] }) => timings).filter(({ ratio }) => ratio !== null);
  return [...new Set(timed.map(({ name }) => name))].map((name) => {
    const timings = columns.map((column) => column.get(name));
    // Only a gain that is confirmed, and passes its tests, can be the best.
    const faster = heads
      .flatMap(({ label }, at) =>
        timings[at]?.result === 'faster' ? { label, ...timings[at] } : [],
      )
      .sort((a, b) => (a.ratio ?? 1) - (b.ratio ?? 1));
    const reach = faster[0]?.interval?.high ?? 0;
    const tied = faster.filter(({ interval }) => (interval?.low ?? 0) <= reach);
    return { name, timings, heads: tied.map(({ label }) => label) };
  });
}

export function bestHeadsOf(heads: TunedHead[]): BestHeads[] {
  return tunedCases(heads).map(({ name, heads: best }) => ({ name, heads: best }));
}

const LEGEND =
  'A change is in time against base, so + is slower. Bold is confirmed, `=` is no change, and `?` marks an estimate. Heads that are too close to tell apart are all best.';

/** One table with a column for each head, and the best for each case. */
export function tuningBlocks(heads: TunedHead[]): Block[] {
  const cases = tunedCases(heads);
  const label = labeller(cases.map(({ name }) => name));
  const header = ['Case', 'Base', ...heads.map((head) => literal(head.label)), 'Best'];
  const rowsOf = (some: TunedCase[]) =>
    some
      .map((it) => ({ ...it, label: label([it.name]) }))
      .sort((a, b) => NATURALLY(a.label, b.label))
      .map((it) => [
        it.label,
        duration(median(it.timings.flatMap((timing) => timing?.base?.microseconds ?? []))),
        ...it.timings.map((timing) => (timing?.ratio ? shortCell(timing) : 'not timed')),
        bestCell(it),
      ]);
  const wins = groupBy(
    cases.flatMap((it) => it.heads),
    (head) => head,
  );
  const totals = [
    ...predictionRows(heads),
    [
      'Geometric mean',
      '',
      ...heads.map(({ timingSummary: all }) => (all ? change(all.geometricMean) : '')),
      '',
    ],
    ['Best in', '', ...heads.map((head) => count(wins.get(head.label)?.length ?? 0, 'case')), ''],
  ];
  const isAlike = ({ timings }: TunedCase): boolean => timings.every((it) => it?.result === 'same');
  const alike = cases.filter(isAlike);
  const rest = table([header, ...rowsOf(alike)]);
  return [
    table([header, ...totals, ...rowsOf(cases.filter((it) => !isAlike(it)))]),
    paragraph(LEGEND),
    ...(alike.length > 0
      ? [folded(`The ${count(alike.length, 'case')} that no head changes`, rest)]
      : []),
  ];
}

function bestCell({ heads, timings }: TunedCase): Phrase[] {
  const comma: Phrase = { type: 'text', value: ', ' };
  if (heads.length > 0) return heads.flatMap((head) => [comma, literal(head)]).slice(1);
  const mayBeatBase = timings.some(
    (it) => it?.result === 'inconclusive' && isTrustworthy(it) && (it.ratio ?? 1) < 1,
  );
  return [{ type: 'text', value: mayBeatBase ? '?' : 'base' }];
}

/** With `model-ops`: the tokens a second that each head's ops allow. */
function predictionRows(heads: TunedHead[]): string[][] {
  const columns = heads.map(({ timingSummary }) => timingSummary?.predictions ?? []);
  const rows = groupBy(columns.flat(), ({ name }) => name);
  const label = labeller([...rows.keys()]);
  return [...rows].map(([name, [{ base }]]) => {
    // Each job has times of its own for base, so only the ratios compare.
    const rateAt = (ratio?: number): string =>
      ratio ? throughput({ ...base, microseconds: base.microseconds * ratio }) : '';
    const rates = columns.map((own) => rateAt(own.find((it) => it.name === name)?.ratio));
    return [`${label([name])}, predicted`, rateAt(1), ...rates, ''];
  });
}
