import type { MeasuredTime, TimedWork, Timing } from '../../protocol/timing.ts';
import { factor, percent, TWOFOLD } from '../../text-format.ts';

/** Such as `+7.1%` for a ratio of 1.071, and `15.6×` for 15.6. */
export function change(ratio: number): string {
  if (ratio >= TWOFOLD) return factor(ratio);
  const size = percent(Math.abs(ratio - 1));
  if (size === percent(0)) return size;
  return `${ratio > 1 ? '+' : '-'}${size}`;
}

/** Such as `+6.5 to +7.8%` and `+95.0% to 2.1×`. */
export function span(low: number, high: number): string {
  const [from, to] = [change(low), change(high)];
  return `${from.at(-1) === to.at(-1) ? from.slice(0, -1) : from} to ${to}`;
}

type Scale = [size: number, unit: string][];

const TIMES: Scale = [
  [1, 'µs'],
  [1e3, 'ms'],
  [1e6, 's'],
];

const RATES: Record<TimedWork['unit'], Scale> = {
  flop: [
    [1e6, 'MFLOPS'],
    [1e9, 'GFLOPS'],
    [1e12, 'TFLOPS'],
  ],
  byte: [
    [2 ** 20, 'MiB/s'],
    [2 ** 30, 'GiB/s'],
  ],
  token: [[1, 't/s']],
};

/** Such as `344 → 369 µs`: the values in the largest unit that the first one fills. */
function inOneUnit(values: number[], scale: Scale): string {
  const [size, unit] = scale.findLast(([it]) => it <= (values[0] ?? 0)) ?? scale[0] ?? [1, ''];
  const written = values.map((value) => {
    const scaled = value / size;
    const digits =
      scaled < 100 ? { minimumSignificantDigits: 3, maximumSignificantDigits: 3 } : undefined;
    return scaled.toLocaleString('en-US', digits ?? { maximumFractionDigits: 0 });
  });
  return `${written.join(' → ')} ${unit}`;
}

export function duration(...microseconds: number[]): string {
  return inOneUnit(microseconds, TIMES);
}

export function megabytes(...bytes: number[]): string {
  return inOneUnit(bytes, [
    [1e3, 'kB'],
    [1e6, 'MB'],
  ]);
}

/** Work in a second. */
export function rateOf({ work, microseconds }: MeasuredTime): number | null {
  return work && (work.amount / microseconds) * 1e6;
}

/** Such as `1.18 → 1.10 TFLOPS`, or nothing if the program did not say how much work one was. */
export function throughput(...times: (MeasuredTime | null)[]): string {
  const rates = times.flatMap((time) => (time && rateOf(time)) ?? []);
  const unit = times.at(-1)?.work?.unit;
  return unit && rates.length === times.length ? inOneUnit(rates, RATES[unit]) : '';
}

export function throughputOf({ base, head }: Pick<Timing, 'base' | 'head'>): string {
  return throughput(base, head);
}
