import type { ReactNode } from 'react';
import type { HistoryPoint, Track } from '../../../core/protocol/history.ts';
import { shortId } from '../../../core/text-format.ts';
import { JobLink } from '../links.tsx';
import type { Column } from '../table/column.ts';
import { dayOf } from '../time.tsx';

export const keyOfTrack = ({ target, lineage }: Track): string => `${target}\n${lineage}`;

export const TARGET_COLUMN: Column<Track> = { title: 'Target', value: ({ target }) => target };

export const DEVICE_COLUMN: Column<Track> = {
  title: 'Device',
  value: ({ lineage }) => lineage,
  wraps: true,
  only: 'wide',
};

/** A night of one track, which leads to its job. */
export function pointColumn<Row>(
  title: string,
  pointOf: (row: Row) => HistoryPoint | null | undefined,
): Column<Row> {
  return {
    title,
    value: (row) => pointOf(row)?.commit,
    cell(row): ReactNode {
      const point = pointOf(row);
      return (
        point && (
          <JobLink id={point.jobId}>
            {dayOf(point.at)}{' '}
            {point.commit && <code className="wide-only">{shortId(point.commit)}</code>}
          </JobLink>
        )
      );
    },
  };
}
