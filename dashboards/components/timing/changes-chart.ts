import type Plot from 'uplot';
import type { Timing } from '../../../core/protocol/timing.ts';
import { change } from '../../../core/reports/timing/number-format.ts';
import type { ChartDefinition } from '../chart/chart.tsx';
import { axisStyle, type Palette } from '../chart/palette.ts';

/** The axis reaches at least 10% each way, so that noise looks like noise. */
const LEAST_REACH = Math.log(1.1);

const SLOWER = [1.05, 1.1, 1.2, 1.5, 2, 5, 10, 100, 1000];
const FASTER = [0.95, 0.9, 0.8, 0.5, 0.25, 0.1, 0.01];

const logOf = (ratio: number | null): number => Math.log(ratio ?? 1);

/** Each timing's change with its interval, on a scale where twice and half as long lie equally far out. */
export function drawChanges(timings: Timing[], palette: Palette): ChartDefinition {
  const changes = timings.map(({ ratio }) => logOf(ratio));
  const only = (...results: Timing['result'][]): (number | null)[] =>
    timings.map(({ result, ratio }) => (results.includes(result) ? logOf(ratio) : null));
  const dots = (stroke: string, size: number, fill = stroke): Plot.Series => ({
    stroke,
    paths: () => null,
    points: { show: true, size, fill },
  });
  const low = Math.min(...changes, -LEAST_REACH);
  const high = Math.max(...changes, LEAST_REACH);
  const margin = (high - low) * 0.08;
  return {
    data: [
      timings.map((_, place) => place),
      only('same', 'inconclusive'),
      only('slower'),
      only('faster'),
    ],
    options: {
      padding: [8, 8, 8, 0],
      scales: {
        x: { time: false, range: [-1, timings.length] },
        y: { range: [low - margin, high + margin] },
      },
      axes: [
        { show: false },
        {
          ...axisStyle(palette),
          size: 62,
          splits: () => roundChanges(low - margin, high + margin),
          values: (_, logs) => logs.map((log) => change(Math.exp(log))),
        },
      ],
      series: [
        {},
        dots(palette.muted, 5, palette.surface),
        dots(palette.bad, 8),
        dots(palette.good, 8),
      ],
      hooks: { drawAxes: [(plot) => drawIntervals(plot, timings, palette)] },
    },
  };
}

/** Zero, and round changes outwards from it that leave room for their labels. */
function roundChanges(low: number, high: number): number[] {
  const room = (high - low) / 8;
  const outwards = (ratios: number[]): number[] => {
    const kept = [0];
    for (const log of ratios.map(logOf)) {
      if (log > low && log < high && Math.abs(log - (kept.at(-1) ?? 0)) > room) kept.push(log);
    }
    return kept.slice(1);
  };
  return [...outwards(FASTER).reverse(), 0, ...outwards(SLOWER)];
}

function drawIntervals(plot: Plot, timings: Timing[], palette: Palette): void {
  const { ctx, bbox } = plot;
  const heightOf = (ratio: number): number =>
    Math.min(Math.max(plot.valToPos(logOf(ratio), 'y', true), bbox.top), bbox.top + bbox.height);
  ctx.save();
  ctx.fillStyle = palette.edge;
  for (const [place, { interval }] of timings.entries()) {
    if (!interval) continue;
    const top = heightOf(interval.high);
    const x = plot.valToPos(place, 'x', true) - devicePixelRatio / 2;
    ctx.fillRect(x, top, devicePixelRatio, heightOf(interval.low) - top);
  }
  ctx.fillStyle = palette.muted;
  ctx.fillRect(bbox.left, heightOf(1), bbox.width, devicePixelRatio);
  ctx.restore();
}
