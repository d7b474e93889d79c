import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { statusOfNight, type TargetCondition } from '../../../core/history/target-status.ts';
import type { HistoryNight } from '../../../core/protocol/history.ts';
import { printable } from '../../../core/reports/document.ts';
import { type NightBar, Strip, StripLegend } from '../../components/nights/history-strip.tsx';
import { NightCountFilter } from '../../components/nights/night-count-filter.tsx';
import { keyOfTrack } from '../../components/nights/track-columns.tsx';
import { Paragraph } from '../../components/report.tsx';
import { labelOf, toneOf } from '../../components/status-styles.ts';
import type { Column } from '../../components/table/column.ts';
import {
  agoColumn,
  statusLabelColumn,
  wordsColumn,
} from '../../components/table/column-builders.tsx';
import { Table } from '../../components/table/table.tsx';

interface TargetsProps {
  targets: TargetCondition[];
  nights: HistoryNight[];
}

export function Targets({ targets, nights }: TargetsProps): ReactNode {
  const tracks = targets.flatMap(({ suites }) => suites);
  const strips = [...new Map(tracks.map(({ suite, title }) => [suite, title]))].map(
    ([suite, title]): Column<TargetCondition> => ({
      title: `${title}, by night`,
      value: (condition) =>
        barsOf(condition, suite, nights)
          .map(({ words }) => words)
          .join(', '),
      cell: (condition) => <Strip bars={barsOf(condition, suite, nights)} />,
      only: 'wide',
    }),
  );
  const columns: Column<TargetCondition>[] = [
    statusLabelColumn('Health', ({ status }) => status),
    {
      title: 'Target',
      value: ({ target }) => target,
      cell: (condition) => <Target condition={condition} nights={nights} />,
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
      rows={targets}
      keyOf={keyOfTrack}
      most={Math.max(
        targets.filter(({ status }) => status !== 'healthy' && status !== 'away').length,
        12,
      )}
      footer={strips.length > 0 && <Legend />}
    />
  );
}

function Target({
  condition,
  nights,
}: {
  condition: TargetCondition;
  nights: HistoryNight[];
}): ReactNode {
  const { href, target, lineage, why, suites } = condition;
  return (
    <>
      <Link to={href}>{printable(target)}</Link>
      <div className="muted small clipped" title={lineage}>
        {printable(lineage)}
      </div>
      <div className="narrow-only">
        <Paragraph text={why} />
        {suites[0] && <Strip bars={barsOf(condition, suites[0].suite, nights)} />}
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
