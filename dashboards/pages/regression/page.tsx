import { useQuery } from '@tanstack/react-query';
import { Link, useParams } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { RegressionDetail, RegressionPlace } from '../../../core/protocol/regression.ts';
import { printable } from '../../../core/reports/document.ts';
import { change } from '../../../core/reports/timing/number-format.ts';
import { regression as regressionOf } from '../../api/queries.ts';
import { post } from '../../api/request.ts';
import { ActionButton } from '../../components/action-button.tsx';
import { Snippet } from '../../components/code-block.tsx';
import { Facts } from '../../components/fact-list.tsx';
import { JobLink, RunLink } from '../../components/links.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { keyOfTrack } from '../../components/nights/track-columns.tsx';
import { NotFound } from '../../components/not-found.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { Panel } from '../../components/panel.tsx';
import { Steps } from '../../components/regressions/bisection-steps.tsx';
import { BlameInFull, ScopeGap } from '../../components/regressions/blame.tsx';
import { Words } from '../../components/report.tsx';
import { Diagnosis } from '../../components/runs/explanation.tsx';
import { Banner } from '../../components/status.tsx';
import type { Column } from '../../components/table/column.ts';
import { caseColumn, statusColumn } from '../../components/table/column-builders.tsx';
import { Table } from '../../components/table/table.tsx';
import { Ago } from '../../components/time.tsx';
import { Fixes } from './fixes.tsx';

export function RegressionPage(): ReactNode {
  const { id } = useParams({ from: '/regressions/$id' });
  return (
    <Loaded query={useQuery(regressionOf(id))} missing={<NotFound what="regression" name={id} />}>
      {(regression) => <RegressionView regression={regression} />}
    </Loaded>
  );
}

function RegressionView({ regression }: { regression: RegressionDetail }): ReactNode {
  const { repository, title, state, blame, acknowledgement, finding, command } = regression;
  const note = acknowledgement ?? regression.earlierNote;
  const within = (
    <Link to="/regressions" search={{ repository }}>
      Regressions of {repository}
    </Link>
  );
  const facts = {
    Kind: <span className="sentence">{regression.kind.replace('-', ' ')}</span>,
    Opened: <Ago time={regression.openedAt} />,
    Updated: <Ago time={regression.updatedAt} />,
    Fixed: regression.fixedAt && <Ago time={regression.fixedAt} />,
  };
  return (
    <>
      <PageHeader
        title={title.replaceAll('`', '')}
        heading={<Words text={title} />}
        within={within}
        repository={repository}
      >
        <RegressionActions regression={regression} />
      </PageHeader>
      <Banner of={state}>
        <BlameInFull repository={repository} blame={blame} />
        <ScopeGap regression={regression} />
      </Banner>
      <Facts facts={Object.entries(facts)} />
      <Fixes regression={regression} />
      {note && (
        <Panel
          title={`${acknowledgement ? 'Note' : 'Earlier note'} by ${note.by}`}
          note={<Ago time={note.at} />}
        >
          <p className="padded as-typed">{printable(note.note)}</p>
          {!acknowledgement && (
            <p className="padded muted">
              It was written before the lab told several causes apart, so it may be about another.
            </p>
          )}
        </Panel>
      )}
      {(finding || command) && (
        <Panel title="Diagnosis">
          <div className="padded stack tight">
            {finding && <Diagnosis finding={finding} />}
            {command && <Snippet text={command} name="the command that shows it" />}
          </div>
        </Panel>
      )}
      <Places places={regression.places} />
      <Symptoms regression={regression} />
      {regression.bisections.map((bisection, place) => (
        <Steps
          key={bisection.id}
          bisection={bisection}
          title={regression.bisections.length > 1 ? `Bisection ${place + 1}` : 'Bisection'}
          note={
            <Link to="/bisections/$id" params={{ id: bisection.id }}>
              {printable(`On ${bisection.target ?? 'any target'}, ${bisection.state}`)}
            </Link>
          }
        />
      ))}
    </>
  );
}

function RegressionActions({ regression }: { regression: RegressionDetail }): ReactNode {
  const { id, repository, state, acknowledgement, bisections } = regression;
  if (state === 'fixed') return null;
  const right = { act: repository };
  return (
    <>
      <ActionButton
        label={acknowledgement ? 'Replace the note' : 'Acknowledge'}
        icon="eye"
        right={right}
        question="Acknowledge this regression?"
        note={{ label: 'Note', required: true, maxLength: 2000 }}
        perform={(note) => post('POST /api/regressions/:id/acknowledge', { id, body: { note } })}
      >
        It stays tracked until a night sees it fixed. Say what is known, or who is on it.
      </ActionButton>
      {bisections.every((bisection) => bisection.state !== 'running') && (
        <ActionButton
          label="Bisect"
          icon="repeat"
          right={right}
          question="Bisect this regression?"
          perform={() => post('POST /api/regressions/:id/bisect', { id })}
        >
          The lab builds and tests commits between the last good one and the first bad one.
        </ActionButton>
      )}
    </>
  );
}

const PLACE_COLUMNS: Column<RegressionPlace>[] = [
  statusColumn('State', ({ fixedAt }) => (fixedAt ? 'fixed' : 'open')),
  {
    title: 'First job',
    value: ({ target }) => target,
    cell: ({ jobId, target }) => <JobLink id={jobId}>{printable(target)}</JobLink>,
  },
  {
    title: 'Night',
    value: ({ runId }) => runId,
    cell: ({ runId }) => <RunLink id={runId}>Its run</RunLink>,
  },
  { title: 'Device', value: ({ lineage }) => lineage, grows: true },
  { title: 'Cases', value: ({ cases }) => cases, align: 'right' },
];

function Places({ places }: { places: RegressionPlace[] }): ReactNode {
  return <Table title="Where it shows" columns={PLACE_COLUMNS} rows={places} keyOf={keyOfTrack} />;
}

type Symptom = RegressionDetail['symptoms'][number];

function Symptoms({ regression }: { regression: RegressionDetail }): ReactNode {
  const rows = regression.symptoms.filter(({ name }) => name);
  if (rows.length === 0) return null;
  const columns: Column<Symptom>[] = [
    caseColumn(regression.repository),
    {
      title: 'Shows as',
      value: ({ kind, ratio }) => (ratio ? `${kind} of ${change(ratio)}` : kind),
    },
    { title: 'Still on', value: ({ targets }) => targets.join(', ') || 'None', wraps: true },
  ];
  const keyOf = ({ kind, name }: Symptom): string => kind + name;
  return <Table title="Cases" columns={columns} rows={rows} keyOf={keyOf} most={10} />;
}
