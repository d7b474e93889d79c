import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Measure } from '../../../core/protocol/history.ts';
import type { Repository } from '../../../core/protocol/repository.ts';
import { megabytes } from '../../../core/reports/timing/number-format.ts';
import { repositoryQuery } from '../../api/queries.ts';
import { ChoiceFilter } from '../../components/filters.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { NightCountFilter, useNightCount } from '../../components/nights/night-count-filter.tsx';
import { SeriesPanel } from '../../components/nights/series-panel.tsx';
import { keyOfTrack } from '../../components/nights/track-columns.tsx';
import { NoNights } from '../../components/repository-page.tsx';
import { lengthOf } from '../../components/time.tsx';
import { useChoice } from '../../state/url-parameters.ts';

const seconds = (value: number): string => lengthOf(value * 1000);

const MEASURES: Record<Measure, [name: string, format: (value: number) => string]> = {
  libraryBytes: ['Library size', (bytes) => megabytes(bytes)],
  buildSeconds: ['Build time', seconds],
  suiteSeconds: ['Suite time', seconds],
};

export function Trends({ repository }: { repository: Repository }): ReactNode {
  const measure = useChoice('measure', MEASURES);
  const [name, format] = MEASURES[measure];
  const query = useQuery(
    repositoryQuery('GET /api/repositories/:name/history/measures', {
      name: repository.name,
      query: { nights: useNightCount() },
    }),
  );
  return (
    <>
      <div className="filters">
        <ChoiceFilter
          name="measure"
          label="Measure"
          bare
          value={measure}
          choices={Object.entries(MEASURES).map(([key, [label]]) => [key, label])}
        />
        <NightCountFilter />
      </div>
      <Loaded query={query}>
        {({ nights, tracks }) => (
          <div className="columns">
            {tracks.length === 0 && <NoNights />}
            {tracks.map((track) => (
              <SeriesPanel
                key={keyOfTrack(track)}
                track={track}
                measure={name}
                nights={nights}
                series={track.series[measure]}
                marks={track.marks}
                format={format}
              />
            ))}
          </div>
        )}
      </Loaded>
    </>
  );
}
