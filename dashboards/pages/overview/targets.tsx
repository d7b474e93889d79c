import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { TargetCondition } from '../../../core/history/target-conditions.ts';
import { statusOfNight } from '../../../core/history/target-conditions.ts';
import type { HistoryNight } from '../../../core/protocol/history.ts';
import { printable } from '../../../core/reports/document.ts';
import type { NightBar } from '../../components/nights/history-strip.tsx';
import { Strip, StripLegend } from '../../components/nights/history-strip.tsx';
import { NightCountFilter } from '../../components/nights/night-count-filter.tsx';
import { keyOfTrack } from '../../components/nights/track-columns.tsx';
import { Words } from '../../components/report.tsx';
import { labelOf, toneOf } from '../../components/status-styles.ts';
import type { Column } from '../../components/table/column.ts';
import {
  agoColumn,
  statusLabelColumn,
  wordsColumn,
} from '../../components/table/column-builders.tsx';
import { Table } from '../../components/table/table.tsx';

interface TargetsProps {
  standings: TargetCondition[];
  nights: HistoryNight[];
}

export function Targets({ standings, nights }: TargetsProps): ReactNode {
  const tracks = standings.flatMap(({ suites }) => suites);
  const strips = [...new Map(tracks.map(({ suite, title }) => [suite, title]))].map(
    ([suite, title]): Column<TargetCondition> => ({
      title: `${title}, by night`,
      value: (standing) =>
        barsOf(standing, suite, nights)
          .map(({ words }) => words)
          .join(', '),
      cell: (standing) => <Strip bars={barsOf(standing, suite, nights)} />,
      only: 'wide',
    }),
  );
  const columns: Column<TargetCondition>[] = [
    statusLabelColumn('Health', ({ status }) => status),
    {
      title: 'Target',
      value: ({ target }) => target,
      cell: (standing) => <Target standing={standing} nights={nights} />,
    },
    { title: 'Device', value: ({ lineage }) => lineage, only: 'csv' },
    wordsColumn('Why', ({ why }) => why, { grows: true, only: 'wide' }),
    ...strips,
    agoColumn('Tested', ({ testedAt }) => testedAt, { align: 'right', only: 'wide' }),
  ];
  return (
    <Table
      title="Targets"
      actions={<NightCountFilter />}
      columns={columns}
      rows={standings}
      keyOf={keyOfTrack}
      most={Math.max(
        standings.filter(({ status }) => status !== 'healthy' && status !== 'away').length,
        12,
      )}
      footer={strips.length > 0 && <Legend />}
    />
  );
}

function Target({
  standing,
  nights,
}: {
  standing: TargetCondition;
  nights: HistoryNight[];
}): ReactNode {
  const { href, target, lineage, why, suites } = standing;
  return (
    <>
      <Link to={href}>{printable(target)}</Link>
      <div className="muted small clipped" title={lineage}>
        {printable(lineage)}
      </div>
      <div className="narrow-only">
        <p>
          <Words text={why} />
        </p>
        {suites[0] && <Strip bars={barsOf(standing, suites[0].suite, nights)} />}
      </div>
    </>
  );
}

function barsOf({ suites }: TargetCondition, suite: string, nights: HistoryNight[]): NightBar[] {
  const track = suites.find((each) => each.suite === suite);
  if (!track) return [];
  return nights.map((night, place): NightBar => {
    const health = track.health[place];
    if (!health) return { night, href: `/runs/${night.runId}`, tone: 'quiet', words: 'Not tested' };
    const status = statusOfNight(health, track.kind);
    return { night, href: `/jobs/${health.jobId}`, tone: toneOf(status), words: labelOf(status) };
  });
}

function Legend(): ReactNode {
  return (
    <StripLegend
      entries={[
        ['good', 'Healthy'],
        ['doubtful', 'Known failures, or in doubt'],
        ['bad', 'Regression'],
        ['quiet', 'Not tested'],
      ]}
    />
  );
}
