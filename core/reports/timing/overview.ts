import prettyMs from 'pretty-ms';
import { SIDES, type SideName } from '../../protocol/job.ts';
import type { JobResult } from '../../protocol/result.ts';
import { isTrustworthy, type TimingSummary } from '../../protocol/timing.ts';
import { count, percent } from '../../text-format.ts';
import { change, megabytes } from './number-format.ts';

/** A heading and what one target has to say under it, if anything. */
export type TimingFact = [label: string, value: string | null];

export type TimedResult = Pick<JobResult, 'timings' | 'environments'> &
  Partial<Pick<JobResult, 'builds'>> & { timingSummary: TimingSummary | null };

/** The summary figures above a table of timings. */
export function overviewOf({ timings, timingSummary: all }: TimedResult): TimingFact[] {
  const doubted = timings.filter((it) => it.ratio !== null && !isTrustworthy(it));
  const averaged = (all?.timed ?? 0) - doubted.length;
  const share = (part: number): string => `${Math.round(part * 100)}%`;
  return [
    [
      'Geometric mean',
      all && averaged > 0 ? `${change(all.geometricMean)} over ${count(averaged, 'case')}` : null,
    ],
    [
      'Confirmed over 5% slower, faster',
      all && `${share(all.shareSlower)}, ${share(all.shareFaster)}`,
    ],
    ['Smallest visible change', all && sensitivityOf(all)],
  ];
}

function sensitivityOf({ sensitivity }: TimingSummary): string {
  if (!sensitivity) return 'unknown';
  const [typical, worst] = [percent(sensitivity.typical), percent(sensitivity.worst)];
  return typical === worst ? typical : `${typical}, at worst ${worst}`;
}

/** What else a change can cost. Build times don't compare: head's starts from base's objects. */
export function costsOf({ builds = {}, environments, timingSummary }: TimedResult): TimingFact[] {
  const sizes = both(
    (side) => builds[side]?.libraryBytes ?? Number(environments[side]?.['build.libraryBytes']),
  );
  const suiteTimes = both((side) => timingSummary?.seconds[side]);
  const caches = new Set(SIDES.flatMap((side) => environments[side]?.['driver.shaderCache'] ?? []));
  const cache = caches.size > 0 ? `, shader cache ${[...caches].join(' → ')}` : '';
  return [
    ['Library size', sizes && `${megabytes(...sizes)} (${change(sizes[1] / sizes[0])})`],
    ['Suite time', suiteTimes && seconds(suiteTimes) + cache],
  ];
}

function both(read: (side: SideName) => number | undefined): [number, number] | null {
  const [base, head] = SIDES.map(read);
  return base && head ? [base, head] : null;
}

function seconds(values: number[]): string {
  return values.map((value) => prettyMs(value * 1000)).join(' → ');
}
