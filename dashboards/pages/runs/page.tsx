import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { type RunFilters, repositories, runs } from '../../api/queries.ts';
import { EmptyState } from '../../components/empty-state.tsx';
import { ANY, ChoiceFilter, statusChoices, TextFilter } from '../../components/filters.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { PageHeader } from '../../components/page-header.tsx';
import { pager } from '../../components/pager.tsx';
import { NoRuns } from '../../components/repository-page.tsx';
import { RUN_COLUMNS } from '../../components/runs/run-columns.tsx';
import { TRIGGERS } from '../../components/runs/run-name.tsx';
import { Table } from '../../components/table/table.tsx';
import { useParameters } from '../../state/url-parameters.ts';

const VERDICTS = statusChoices(['pass', 'regression', 'unjudged']);
const STATES = statusChoices([
  'awaiting-approval',
  'queued',
  'running',
  'done',
  'cancelled',
  'skipped',
]);

export function RunsPage(): ReactNode {
  const { repository, q, author, branch, verdict, state, trigger, before } = useParameters();
  // They come from the address. The lab refuses a value that it does not know, and says why.
  const filters = { repository, q, author, branch, verdict, state, trigger, before } as RunFilters;
  const query = useQuery({ ...runs(filters), placeholderData: keepPreviousData });
  const names = useQuery(repositories).data?.repositories.map(({ name }) => name) ?? [];
  const isAmongSeveral = names.length > 1 && !repository;
  const columns = RUN_COLUMNS.map((column) =>
    column.title === 'Repository' && isAmongSeveral ? { ...column, only: 'wide' as const } : column,
  );
  return (
    <>
      <PageHeader title="Runs" repository={names.find((name) => name === repository)} />
      <search className="filters">
        <TextFilter
          name="q"
          label="Search"
          placeholder="#pull request, branch, commit, author or title"
          delayMs={200}
          long
        />
        {author && <ChoiceFilter name="author" label="Author" choices={[ANY]} />}
        {branch && <ChoiceFilter name="branch" label="Branch" choices={[ANY]} />}
        <ChoiceFilter name="verdict" label="Verdict" choices={VERDICTS} />
        <ChoiceFilter name="state" label="State" choices={STATES} />
        <ChoiceFilter name="trigger" label="Trigger" choices={[ANY, ...Object.entries(TRIGGERS)]} />
        {names.length > 1 && (
          <ChoiceFilter
            name="repository"
            label="Repository"
            choices={[ANY, ...names.sort().map((name): [string, string] => [name, name])]}
          />
        )}
      </search>
      <Loaded query={query}>
        {(page) => (
          <Table
            title={before ? 'Older runs' : 'Latest runs'}
            columns={columns}
            rows={page.runs}
            keyOf={({ id }) => id}
            empty={Object.values(filters).some(Boolean) ? <NoMatch /> : <NoRuns />}
            footer={pager(before, page.next)}
          />
        )}
      </Loaded>
    </>
  );
}

function NoMatch(): ReactNode {
  return (
    <EmptyState title="No run fits">
      Try fewer words, or <Link to="/runs">clear the filters</Link>.
    </EmptyState>
  );
}
