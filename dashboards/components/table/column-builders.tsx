import { CaseLink } from '../links.tsx';
import { Words } from '../report.tsx';
import { Status } from '../status.tsx';
import { labelOf, type StatusName } from '../status-styles.ts';
import { Ago } from '../time.tsx';
import type { Column } from './column.ts';

type Layout = Pick<Column<unknown>, 'align' | 'grows' | 'wraps' | 'below' | 'only'>;

/** The CSV gets the status as the API names it, such as `not-run`. */
export function statusColumn<Row>(title: string, statusOf: (row: Row) => StatusName): Column<Row> {
  return { title, value: statusOf, cell: (row) => <Status of={statusOf(row)} /> };
}

/** The CSV gets the status as the page words it, such as `Not run`. */
export function statusLabelColumn<Row>(
  title: string,
  statusOf: (row: Row) => StatusName,
): Column<Row> {
  return { ...statusColumn(title, statusOf), value: (row) => labelOf(statusOf(row)) };
}

/** The page shows how long ago it was, and the CSV gets the exact time. */
export function agoColumn<Row>(
  title: string,
  timeOf: (row: Row) => string,
  layout?: Layout,
): Column<Row> {
  return { title, value: timeOf, cell: (row) => <Ago time={timeOf(row)} />, ...layout };
}

/** For the lab's own text, in which backticks mark names and code. */
export function wordsColumn<Row>(
  title: string,
  textOf: (row: Row) => string,
  layout: Layout,
): Column<Row> {
  return { title, value: textOf, cell: (row) => <Words text={textOf(row)} />, ...layout };
}

/** A case's name, which links to its history. */
export function caseColumn(repository: string): Column<{ name: string }> {
  return {
    title: 'Case',
    value: ({ name }) => name,
    cell: ({ name }) => <CaseLink repository={repository} name={name} />,
    below: true,
    grows: true,
  };
}
