import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { Repository, TargetStatus } from '../../../core/protocol/repository.ts';
import { targets } from '../../api/history.ts';
import { path, queryString } from '../../api/request.ts';
import { Snippet } from '../../components/code-block.tsx';
import { Loaded } from '../../components/loaded.tsx';
import { NoNights } from '../../components/repository.tsx';
import type { Column } from '../../components/table/column.ts';
import { Table } from '../../components/table/table.tsx';

export function Badges({ repository }: { repository: Repository }): ReactNode {
  const imageOf = ({ name }: TargetStatus): string =>
    location.origin + path`/api/repositories/${repository.name}/targets/${name}/badge.svg`;
  const page = `${location.origin}/${queryString({ repository: repository.name })}`;
  const markdownOf = (target: TargetStatus): string =>
    `[![${target.name.replace(/[[\]\\<]/g, '\\$&')}](<${imageOf(target)}>)](${page})`;
  const columns: Column<TargetStatus>[] = [
    {
      title: 'Target',
      value: ({ name }) => name,
      cell: (target) => (
        // A new verdict is a new address, so the picture is loaded again.
        <img
          src={`${imageOf(target)}#${target.verdict}`}
          alt={`${target.name}: ${target.verdict}`}
          height={20}
        />
      ),
    },
    {
      title: 'Markdown',
      value: markdownOf,
      cell: (target) => <Snippet text={markdownOf(target)} name={`the badge of ${target.name}`} />,
      grows: true,
    },
  ];
  return (
    <Loaded query={useQuery(targets(repository.name))}>
      {(list) => (
        <Table
          title="Badges"
          note={
            !repository.public &&
            'This repository is not public, so they load only for those signed in'
          }
          columns={columns}
          rows={list.targets}
          keyOf={({ name }) => name}
          empty={<NoNights />}
        />
      )}
    </Loaded>
  );
}
