import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { count, grouped } from '../../../core/text-format.ts';
import { repositoryQuery } from '../../api/queries.ts';
import { EmptyState } from '../../components/empty-state.tsx';
import { Loaded } from '../../components/loading-state.tsx';
import { caseColumn } from '../../components/table/column-builders.tsx';
import { Table } from '../../components/table/table.tsx';

/** The cases whose names have all the parts that were typed. */
export function MatchingCases(props: { repository: string; name: string }): ReactNode {
  const { repository, name: typed } = props;
  const query = useQuery({
    ...repositoryQuery('GET /api/repositories/:name/history/cases', {
      name: repository,
      // `ADD(type=f32,n=1)` should find that case with other parameters between these.
      query: { q: typed.replace(/^(\w+\()(.*?)\)?$/, '$2 $1') },
    }),
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={query}>
      {({ names, total }) => (
        <Table
          title="Matching cases"
          note={`${names.length < total ? `The first ${grouped(names.length)} of ` : ''}${count(total, 'case')}`}
          columns={[caseColumn(repository)]}
          rows={names.map((name) => ({ name }))}
          keyOf={({ name }) => name}
          most={25}
          empty={
            <EmptyState title="No night has seen such a case">
              History comes from nights, so a case that a pull request adds has none yet. Try fewer
              parts of its name, or follow one from a job of a <Link to="/runs">run</Link>.
            </EmptyState>
          }
        />
      )}
    </Loaded>
  );
}
