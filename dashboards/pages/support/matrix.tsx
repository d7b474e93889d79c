import { Link } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import type { Support, SupportCell } from '../../../core/protocol/history.ts';
import { printable } from '../../../core/reports/document.ts';
import { grouped } from '../../../core/text-format.ts';
import { EmptyState } from '../../components/empty-state.tsx';
import { matchesFilter, TextFilter } from '../../components/filters.tsx';
import { CaseName, JobLink } from '../../components/links.tsx';
import { Mark, StatusKey } from '../../components/status.tsx';
import type { StatusName } from '../../components/status-styles.ts';
import type { Column } from '../../components/table/column.ts';
import { Table } from '../../components/table/table.tsx';
import { useParameters } from '../../state/url-parameters.ts';

type Row = Support['rows'][number];

export function Matrix({ support: { tracks, rows } }: { support: Support }): ReactNode {
  const { op, q } = useParameters();
  const isShared = (name: string): boolean =>
    tracks.filter(({ target }) => target === name).length > 1;
  const columns: Column<Row>[] = [
    {
      title: op ? 'Types' : 'Op',
      value: ({ name }) => name,
      cell: ({ name }) => (op ? <CaseName name={name || 'any'} /> : <OpLink op={name} />),
    },
    ...tracks.map(
      ({ target, lineage, latest }, place): Column<Row> => ({
        title: `${target} (${lineage})`,
        header: (
          <span title={lineage}>
            <JobLink id={latest.jobId} search={{ tab: 'cases', op }}>
              {printable(target)}
            </JobLink>
            {isShared(target) && <span className="clipped">{printable(lineage)}</span>}
          </span>
        ),
        value: ({ cells }) => cells[place] && describe(cells[place]),
        cell: ({ cells }) => cells[place] && <Cell cell={cells[place]} />,
      }),
    ),
  ];
  const back = (
    <Link
      to="/support"
      search={({ repository }) => ({ repository })}
      activeOptions={{ exact: true }}
    >
      All ops
    </Link>
  );
  return (
    <Table
      title={op ? `Types of ${printable(op)}` : 'Ops'}
      note={op ? back : "As of each target's last night. Choose an op for its types."}
      actions={<TextFilter name="q" label="Filter" placeholder="Filter" bare />}
      columns={columns}
      rows={rows.filter(({ name }) => matchesFilter(name, q))}
      keyOf={({ name }) => name}
      matrix
      empty={<EmptyState title="Nothing fits">Try a shorter filter, or another op.</EmptyState>}
      footer={<StatusKey of={['supported', 'partly', 'failed', 'unsupported']} />}
    />
  );
}

function describe({ passed, failing, unsupported }: SupportCell): string {
  return `${grouped(passed)} pass, ${grouped(failing)} fail, ${grouped(unsupported)} unsupported`;
}

function Cell({ cell }: { cell: SupportCell }): ReactNode {
  const [status, figure] = statusAndFigureOf(cell);
  return <Mark of={status} figure={figure} words={describe(cell)} />;
}

function statusAndFigureOf({
  passed,
  failing,
  unsupported,
}: SupportCell): [StatusName, string | number] {
  if (failing > 0) return ['failed', failing];
  if (passed === 0) return ['unsupported', ''];
  if (unsupported === 0) return ['supported', passed];
  return ['partly', `${grouped(passed)}/${grouped(passed + unsupported)}`];
}

/** Links to the support of each of the op's types. */
export function OpLink({ op }: { op: string }): ReactNode {
  return (
    <Link to="/support" search={({ repository }) => ({ repository, op })}>
      <CaseName name={op} />
    </Link>
  );
}
