import type { ReactNode } from 'react';
import type { JobSummary, OpTally } from '../../../core/protocol/summary.ts';
import { count, grouped } from '../../../core/text-format.ts';
import { CaseName, JobLink } from '../../components/links.tsx';
import { nameAmong } from '../../components/runs/job-name.tsx';
import { Mark, StatusKey } from '../../components/status.tsx';
import { labelOf, type StatusName } from '../../components/status-styles.ts';
import type { Column } from '../../components/table/column.ts';
import { Table } from '../../components/table/table.tsx';

/** A cell shows the first of these that any of its cases has. */
const PRIORITY = [
  'regressed',
  'lost-support',
  'weakened',
  'unconfirmed',
  'exposed',
  'loosened',
  'flaky',
  'pre-existing',
  'crashed',
  'hung',
  'failed',
  'fixed',
  'gained-support',
  'passed',
  'unsupported',
  'not-run',
  'removed',
] as const;

type Part = [status: StatusName, cases: number];

interface Row {
  op: string;
  /** For each job, what became of the op's cases, in the order of `PRIORITY`. */
  cells: Part[][];
  rank: number;
}

export function Matrix({ jobs }: { jobs: JobSummary[] }): ReactNode {
  const tested = jobs.filter(({ digest }) => digest?.ops.length);
  const rows = rowsOf(tested);
  if (rows.length === 0) return null;
  const columns: Column<Row>[] = [
    { title: 'Op', value: ({ op }) => op, cell: ({ op }) => <CaseName name={op} /> },
    ...tested.map(
      (job, place): Column<Row> => ({
        title: nameAmong(job, tested),
        header: <span className="long-name">{nameAmong(job, tested)}</span>,
        value: ({ cells }) => describe(cells[place] ?? []),
        cell: ({ op, cells }) => <Cell job={job} op={op} parts={cells[place] ?? []} />,
      }),
    ),
  ];
  const seen = new Set(rows.flatMap(({ cells }) => cells.map((parts) => parts[0]?.[0])));
  return (
    <Table
      title="Ops by target"
      note={count(rows.length, 'op')}
      columns={columns}
      rows={rows}
      keyOf={({ op }) => op}
      most={Math.max(rows.filter(({ rank }) => rank < PRIORITY.indexOf('passed')).length, 8)}
      matrix
      footer={<StatusKey of={PRIORITY.filter((status) => seen.has(status))} />}
    />
  );
}

function rowsOf(jobs: JobSummary[]): Row[] {
  const tallies = jobs.map(({ digest }) => new Map(digest?.ops.map((it) => [it.op, it])));
  const ops = new Set(tallies.flatMap((tally) => [...tally.keys()]));
  const rows = [...ops].map((op): Row => {
    const cells = tallies.map((tally) => partsOf(tally.get(op)));
    const shown = new Set(cells.map((parts) => parts[0]?.[0]));
    const rank = PRIORITY.findIndex((status) => shown.has(status));
    return { op, cells, rank };
  });
  return rows.sort((a, b) => a.rank - b.rank || a.op.localeCompare(b.op));
}

function partsOf(tally: OpTally | undefined): Part[] {
  const counts = { ...tally?.outcomes, ...tally?.changes };
  return PRIORITY.flatMap((status): Part[] => (counts[status] ? [[status, counts[status]]] : []));
}

function describe(parts: Part[]): string {
  return parts.map(([status, cases]) => `${labelOf(status)} ${grouped(cases)}`).join(', ');
}

function Cell({ job, op, parts }: { job: JobSummary; op: string; parts: Part[] }): ReactNode {
  const [first] = parts;
  return (
    first && (
      <JobLink id={job.id} search={{ tab: 'cases', op }}>
        <Mark of={first[0]} figure={first[1]} words={describe(parts)} />
      </JobLink>
    )
  );
}
