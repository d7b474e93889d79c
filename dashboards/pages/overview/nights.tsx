import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Night, Schedule } from '../../../core/protocol/night.ts';
import type { Repository } from '../../../core/protocol/repository.ts';
import { repositoryQuery } from '../../api/queries.ts';
import { CommitLink, RunLink } from '../../components/links.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { pager } from '../../components/pager.tsx';
import { Words } from '../../components/report.tsx';
import { NoNights } from '../../components/repository-page.tsx';
import type { Column } from '../../components/table/column.ts';
import { statusColumn, wordsColumn } from '../../components/table/column-builders.tsx';
import { Table } from '../../components/table/table.tsx';
import { momentOf } from '../../components/time.tsx';
import { useParameters } from '../../state/url-parameters.ts';

const PAGE = 50;

const COLUMNS: Column<Night>[] = [
  statusColumn('Verdict', ({ verdict, state }) => verdict ?? state),
  {
    title: 'Night',
    value: ({ dueAt }) => dueAt,
    cell: ({ runId, dueAt }) =>
      runId ? <RunLink id={runId}>{momentOf(dueAt)}</RunLink> : momentOf(dueAt),
  },
  {
    title: 'Commit',
    value: ({ commit }) => commit,
    cell: ({ repository, commit }) => commit && <CommitLink repository={repository} id={commit} />,
  },
  { title: 'Schedule', value: ({ schedule }) => schedule ?? 'By hand', only: 'wide' },
  wordsColumn('Note', noteOn, { below: true, grows: true }),
];

function noteOn({ reason, isNarrowed, state, verdict }: Night): string {
  const notes = [
    reason,
    isNarrowed && 'It was narrowed to some cases, suites or targets.',
    verdict && state === 'cancelled' && 'It was cancelled.',
  ];
  return notes.filter(Boolean).join(' ');
}

export function Nights({ repository }: { repository: Repository }): ReactNode {
  const { before } = useParameters();
  return (
    <Loaded
      query={useQuery(
        repositoryQuery('GET /api/repositories/:name/nights', {
          name: repository.name,
          query: { before, limit: PAGE },
        }),
      )}
    >
      {({ schedule, nights: rows }) => (
        <Table
          title="Nights"
          note={<Words text={describeSchedule(schedule)} />}
          columns={COLUMNS}
          rows={rows}
          keyOf={({ id }) => id}
          empty={<NoNights />}
          footer={pager(before, rows[PAGE - 1]?.dueAt ?? null)}
        />
      )}
    </Loaded>
  );
}

function describeSchedule(schedule: Schedule | null): string {
  const next = schedule?.nextAt
    ? `The next is due on ${momentOf(schedule.nextAt)}.`
    : 'None is scheduled.';
  return `${next} ${schedule?.problem ?? ''}`;
}
