import type Plot from 'uplot';
import type { HistoryMark, HistoryNight, Series } from '../../../core/protocol/history.ts';
import { change } from '../../../core/reports/timing/number-format.ts';
import type { ChartDefinition } from '../chart/chart.tsx';
import { axisStyle, type Palette } from '../chart/palette.ts';

export interface NightlySeries {
  nights: HistoryNight[];
  series: Series;
  marks: HistoryMark[];
  format: (value: number) => string;
}

/** Noise would fill a chart whose axis spanned less than this share of its level. */
const LEAST_SPAN = 0.1;
const SHORT_DAY = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short' });

export function drawSeries(shown: NightlySeries, palette: Palette): ChartDefinition {
  const { nights, series, format } = shown;
  const dayAt = (place: number): string => {
    const night = nights[place];
    return night ? SHORT_DAY.format(new Date(night.at)) : '';
  };
  return {
    data: [nights.map((_, place) => place), series.values],
    options: {
      padding: [26, 16, 0, 0],
      scales: { x: { time: false, range: [-0.5, nights.length - 0.5] }, y: { range: paddedRange } },
      axes: [
        {
          ...axisStyle(palette),
          grid: { show: false },
          size: 24,
          space: 70,
          values: (_, places) => places.map(dayAt),
        },
        { ...axisStyle(palette), size: 62, values: (_, values) => values.map(format) },
      ],
      series: [{}, { stroke: palette.accent, width: 1.5, spanGaps: true, points: { size: 4 } }],
      hooks: { draw: [(plot) => drawEvents(plot, shown, palette)] },
    },
  };
}

function paddedRange(_: Plot, low: number, high: number): Plot.Range.MinMax {
  const margin = Math.max((high - low) * 0.15, (high * LEAST_SPAN - (high - low)) / 2);
  return [Math.max(low - margin, 0), high + margin];
}

/** A solid line for a step and a dotted one for a mark, each named on a row of its own. */
function drawEvents(plot: Plot, { nights, series, marks }: NightlySeries, palette: Palette): void {
  const { ctx, bbox } = plot;
  const pixel = devicePixelRatio;
  const events = [
    ...marks.map(({ runId, kind }) => ({ runId, text: kind, ink: palette.muted, isMark: true })),
    ...series.steps.map(({ after, ratio }) => ({
      runId: after.runId,
      text: change(ratio),
      ink: ratio > 1 ? palette.bad : palette.good,
      isMark: false,
    })),
  ];
  ctx.save();
  ctx.font = `${11 * pixel}px ${palette.fontFamily}`;
  ctx.textAlign = 'center';
  ctx.textBaseline = 'bottom';
  ctx.lineWidth = pixel;
  for (const { runId, text, ink, isMark } of events) {
    const place = nights.findIndex((night) => night.runId === runId);
    if (place < 0) continue;
    const x = plot.valToPos(place - 0.5, 'x', true);
    ctx.strokeStyle = ink;
    ctx.fillStyle = ink;
    ctx.setLineDash(isMark ? [2 * pixel, 3 * pixel] : []);
    ctx.beginPath();
    ctx.moveTo(x, bbox.top);
    ctx.lineTo(x, bbox.top + bbox.height);
    ctx.stroke();
    ctx.fillText(text, x, bbox.top - (isMark ? 13 : 1) * pixel);
  }
  ctx.restore();
}
