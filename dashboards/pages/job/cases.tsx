import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useMemo } from 'react';
import { groupBy } from '../../../core/group-by.ts';
import type { CaseTable } from '../../../core/protocol/job-cases.ts';
import type { JobPage } from '../../../core/protocol/summary.ts';
import { count, grouped } from '../../../core/text-format.ts';
import { cases } from '../../api/queries.ts';
import { EmptyState } from '../../components/empty-state.tsx';
import { ANY, ChoiceFilter, type FilterChoice, TextFilter } from '../../components/filters.tsx';
import { CaseName, JobLink } from '../../components/links.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { Panel } from '../../components/panel.tsx';
import { Status } from '../../components/status.tsx';
import { labelOf } from '../../components/status-styles.ts';
import type { Column } from '../../components/table/column.ts';
import { statusColumn } from '../../components/table/column-builders.tsx';
import { CsvButton } from '../../components/table/csv-button.tsx';
import { LongTable } from '../../components/table/long-table.tsx';
import { useParameters } from '../../state/url-parameters.ts';
import { type CaseRow, filterCases, rowsOf } from './case-filter.ts';

export function Cases({ job }: { job: JobPage }): ReactNode {
  const query = useQuery(cases({ runId: job.run.id, jobId: job.id }, job.state === 'running'));
  return <Loaded query={query}>{(table) => <Filtered jobId={job.id} table={table} />}</Loaded>;
}

function Filtered({ jobId, table }: { jobId: string; table: CaseTable }): ReactNode {
  const { op, outcome, change, params } = useParameters();
  const all = useMemo(() => rowsOf(table), [table]);
  const choices = useMemo(() => choicesOf(all), [all]);
  const rows = useMemo(
    () => filterCases(all, { op, outcome, change, params }),
    [all, op, outcome, change, params],
  );
  if (all.length === 0) {
    return (
      <EmptyState title="No cases">
        They are listed once head has been built. See the log.
      </EmptyState>
    );
  }
  const columns = columnsOf(jobId);
  const share = rows.length < all.length ? `${grouped(rows.length)} of ` : '';
  return (
    <Panel
      title="Cases"
      note={<output>{share + count(all.length, 'case')}</output>}
      actions={<CsvButton name="Cases" columns={columns} rows={rows} />}
    >
      <search className="filters padded">
        <ChoiceFilter name="op" label="Op" choices={choices.ops} />
        <ChoiceFilter name="outcome" label="Outcome" choices={choices.outcomes} />
        <ChoiceFilter name="change" label="Change" choices={choices.changes} />
        <TextFilter name="params" label="Parameters" placeholder="Such as type_a=q4_0 n=1" long />
      </search>
      {rows.length > 0 ? (
        <LongTable
          key={[op, outcome, change, params].join()}
          label="Cases"
          columns={columns}
          rows={rows}
        />
      ) : (
        <EmptyState title="No case fits">Loosen one of the filters above.</EmptyState>
      )}
    </Panel>
  );
}

function choicesOf(rows: CaseRow[]): Record<'ops' | 'outcomes' | 'changes', FilterChoice[]> {
  function counted<Key extends string>(keys: Key[], label: (key: Key) => string): FilterChoice[] {
    const groups = [...groupBy(keys, (key) => key)].sort(([a], [b]) => a.localeCompare(b));
    return [
      ANY,
      ...groups.map(
        ([key, { length }]): FilterChoice => [key, `${label(key)} (${grouped(length)})`],
      ),
    ];
  }
  return {
    ops: counted(
      rows.map(({ op }) => op),
      String,
    ),
    outcomes: counted(
      rows.map(({ outcome }) => outcome),
      labelOf,
    ),
    changes: counted(
      rows.flatMap(({ change }) => change ?? []),
      labelOf,
    ),
  };
}

function columnsOf(jobId: string): Column<CaseRow>[] {
  return [
    statusColumn('Outcome', ({ outcome }) => outcome),
    {
      title: 'Change',
      value: ({ change }) => change,
      cell: ({ change }) => change && <Status of={change} />,
      only: 'wide',
    },
    {
      title: 'Case',
      value: ({ name }) => name,
      cell: ({ name }) => (
        <JobLink id={jobId} search={{ tab: 'log', case: name }}>
          <CaseName name={name} />
        </JobLink>
      ),
      grows: true,
    },
  ];
}
