import type { ReactNode } from 'react';
import type { CaseHistory } from '../../../core/protocol/history.ts';
import { change, duration } from '../../../core/reports/timing/number-format.ts';
import { ChoiceFilter } from '../../components/filters.tsx';
import { SeriesPanel } from '../../components/nights/series-panel.tsx';
import { keyOfTrack } from '../../components/nights/track-columns.tsx';
import { useChoice } from '../../state/url-parameters.ts';

const SERIES = {
  ratio: ['Time against the reference build', change],
  reference: ["The reference build's own time", (time: number) => duration(time)],
} as const;

export function Timing({ history: { nights, tracks } }: { history: CaseHistory }): ReactNode {
  const kind = useChoice('series', SERIES);
  const [measure, format] = SERIES[kind];
  if (!tracks.some(({ timing }) => timing)) {
    return <p className="muted">No night has timed this case. Only perf cases and models are.</p>;
  }
  return (
    <>
      <div className="row apart">
        <h2>Timing</h2>
        <ChoiceFilter
          name="series"
          label="Series"
          bare
          value={kind}
          choices={Object.entries(SERIES).map(([key, [label]]) => [key, label])}
        />
      </div>
      <div className="columns">
        {tracks.map(
          ({ timing, marks, ...track }) =>
            timing && (
              <SeriesPanel
                key={keyOfTrack(track)}
                track={track}
                measure={measure}
                nights={nights}
                series={timing[kind]}
                marks={marks}
                format={format}
              />
            ),
        )}
      </div>
    </>
  );
}
