import { stringify } from 'csv-stringify/sync';
import type { JobResult } from '../protocol/result.ts';
import type { Timing } from '../protocol/timing.ts';
import { printable } from './document.ts';
import { rateOf } from './timing/number-format.ts';

export interface CsvTarget extends Pick<JobResult, 'device' | 'timings'> {
  target: string;
}

type Value = string | number | null | undefined;

const COLUMNS: Record<string, (timing: Timing, target: CsvTarget) => Value> = {
  target: (_, { target }) => target,
  device: (_, { device }) => device?.name,
  name: ({ name }) => name,
  result: ({ result }) => result,
  ratio: ({ ratio }) => ratio,
  ratio_low: ({ interval }) => interval?.low,
  ratio_high: ({ interval }) => interval?.high,
  interval: ({ interval }) => interval && (interval.exact ? 'exact' : 'rough'),
  pairs: ({ pairs }) => pairs,
  base_us: ({ base }) => base?.microseconds,
  head_us: ({ head }) => head?.microseconds,
  base_throughput: ({ base }) => base && rateOf(base),
  head_throughput: ({ head }) => head && rateOf(head),
  throughput_unit: ({ head }) => head?.work && `${head.work.unit}/s`,
  sensitivity: ({ sensitivity }) => sensitivity,
  doubt: ({ doubt }) => doubt,
  problem: ({ problem }) => problem?.kind,
  problem_sides: ({ problem }) => problem?.sides.join(' '),
  problem_detail: ({ problem }) => problem?.detail,
  method: ({ method, ratio }) => ratio && method,
};

/** A line for each timing of each target, with nothing folded. */
export function renderCsv(targets: CsvTarget[]): string {
  const records = targets.flatMap((target) =>
    target.timings.map((timing) => Object.values(COLUMNS).map((read) => read(timing, target))),
  );
  return stringify([Object.keys(COLUMNS), ...records], {
    escape_formulas: true,
    cast: { string: printable },
  });
}
