import { type ReactNode, useCallback } from 'react';
import type {
  HistoryMark,
  HistoryNight,
  SeriesStep,
  Track,
} from '../../../core/protocol/history.ts';
import { printable } from '../../../core/reports/document.ts';
import { change } from '../../../core/reports/timing/number-format.ts';
import { shortId } from '../../../core/text-format.ts';
import { Chart } from '../chart/chart.tsx';
import type { Palette } from '../chart/palette.ts';
import { JobLink } from '../links.tsx';
import { Panel } from '../panel.tsx';
import { Status } from '../status.tsx';
import type { Column } from '../table/column.ts';
import { CsvButton } from '../table/csv-button.tsx';
import { dayOf } from '../time.tsx';
import { nameOfNight } from './history-strip.tsx';
import { drawSeries, type NightlySeries } from './series-chart.ts';

interface SeriesPanelProps extends NightlySeries {
  track: Track;
  /** What the values are, such as "Library size". */
  measure: string;
}

/** One series over the nights, with its steps and marks drawn and spelt out. */
export function SeriesPanel(props: SeriesPanelProps): ReactNode {
  const { track, measure, nights, series, marks, format } = props;
  const title = printable(track.target);
  const draw = useCallback(
    (palette: Palette) => drawSeries({ nights, series, marks, format }, palette),
    [nights, series, marks, format],
  );
  const columns: Column<HistoryNight>[] = [
    { title: 'Night', value: ({ at }) => at },
    { title: 'Commit', value: ({ commit }) => commit },
    { title: measure, value: (night) => series.values[nights.indexOf(night)] },
  ];

  function caption(point: number | null): string {
    const place = point ?? series.values.findLastIndex((value) => value !== null);
    const [night, value] = [nights[place], series.values[place] ?? null];
    const figure = value === null ? 'not measured' : format(value);
    return night
      ? `${measure}: ${figure} on ${nameOfNight(night)}`
      : 'Not measured on these nights';
  }

  const csv = <CsvButton name={`${title} ${measure}`} columns={columns} rows={nights} />;
  return (
    <Panel title={title} note={printable(track.lineage)} actions={csv}>
      <div className="padded stack tight">
        <Chart
          label={`${measure} on ${title}, by night`}
          height={170}
          draw={draw}
          caption={caption}
        />
        {series.steps.map((step) => (
          <StepLine key={step.kind + step.after.runId} step={step} />
        ))}
        {marks.map((mark) => (
          <p key={mark.kind + mark.runId} className="muted small">
            {describeMark(mark, nights)}
          </p>
        ))}
      </div>
    </Panel>
  );
}

function StepLine({ step: { kind, ratio, before, after } }: { step: SeriesStep }): ReactNode {
  return (
    <p className="small">
      <Status of={ratio > 1 ? 'slower' : 'faster'}>
        {change(ratio)} {kind}
      </Status>{' '}
      on <JobLink id={after.jobId}>{nameOfNight(after)}</JobLink>
      {before?.commit && `, since ${shortId(before.commit)}`}
    </p>
  );
}

export function describeMark(
  { runId, kind, from, to }: HistoryMark,
  nights: HistoryNight[],
): string {
  const night = nights.find((it) => it.runId === runId);
  const when = night ? ` on ${dayOf(night.at)}` : '';
  if (kind === 'method') return `New method of timing${when}: ${from} → ${to}`;
  if (kind === 'reference') return `New reference${when}: ${shortId(from)} → ${shortId(to)}`;
  const [old, now] = [from.split(', '), to.split(', ')];
  const only = (parts: string[], others: string[]): string =>
    parts.filter((part) => !others.includes(part)).join(', ');
  return `New driver${when}: ${only(old, now)} → ${only(now, old)}`;
}
