import type { ReactNode } from 'react';
import { pathOf, queryString } from '../../../core/api/http-request.ts';
import { groupBy } from '../../../core/group-by.ts';
import type { TargetCondition } from '../../../core/history/target-status.ts';
import type { Repository } from '../../../core/protocol/repository.ts';
import { Snippet } from '../../components/code-block.tsx';
import { NoNights } from '../../components/repository-page.tsx';
import { labelOf } from '../../components/status-styles.ts';
import type { Column } from '../../components/table/column.ts';
import { Table } from '../../components/table/table.tsx';
import { WithTargetHealth } from './target-health.tsx';

export function Badges({ repository }: { repository: Repository }): ReactNode {
  const imageOf = ({ target }: TargetCondition): string =>
    location.origin +
    pathOf('GET /api/repositories/:name/targets/:target/badge.svg', {
      name: repository.name,
      target,
    });
  const page = `${location.origin}/${queryString({ repository: repository.name })}`;
  const markdownOf = (it: TargetCondition): string =>
    `[![${it.target.replace(/[[\]\\<]/g, '\\$&')}](<${imageOf(it)}>)](${page})`;
  const columns: Column<TargetCondition>[] = [
    {
      title: 'Target',
      value: ({ target }) => target,
      cell: (it) => (
        // A new state is a new address, so the picture is loaded again.
        <img
          src={`${imageOf(it)}?shows=${it.status}`}
          alt={`${it.target}: ${labelOf(it.status)}`}
          height={20}
        />
      ),
    },
    {
      title: 'Markdown',
      value: markdownOf,
      cell: (it) => <Snippet text={markdownOf(it)} name={`the badge of ${it.target}`} />,
      below: true,
      grows: true,
    },
  ];
  return (
    <WithTargetHealth repository={repository.name}>
      {(targets) => (
        <Table
          title="Badges"
          note={
            !repository.public &&
            'This repository is not public, so they load only for those signed in'
          }
          columns={columns}
          rows={[...groupBy(targets, ({ target }) => target).values()].map(([worst]) => worst)}
          keyOf={({ target }) => target}
          empty={<NoNights />}
        />
      )}
    </WithTargetHealth>
  );
}
