import { groupBy } from '../../../group-by.ts';
import type { StatisticsRow } from '../../../protocol/pipelines.ts';
import { explanationOf, type JobResult } from '../../../protocol/result.ts';
import { count, grouped } from '../../../text-format.ts';
import type { CompilePolicy } from '../policy.ts';

const RECORDS = {
  base: { outcome: 'passed', failures: 0, runs: 1 },
  head: { outcome: 'failed', failures: 1, runs: 1 },
} as const;

const MAX_LINES = 12;

/** The statistics that got worse and that the target has chosen to block on, as regressions. */
export function blockingStatistics(
  rows: StatisticsRow[],
  { failOn }: CompilePolicy,
): Pick<JobResult, 'changes' | 'explanations'> {
  const blocking = rows.flatMap((row) => {
    const statistic = failOn.find((each) => row.worse.includes(each));
    return statistic ? [{ row, statistic }] : [];
  });
  const explanations = [...groupBy(blocking, (it) => it.statistic)].map(([statistic, those]) =>
    explanationOf({
      ...RECORDS,
      change: 'regressed',
      title: `Worse in ${statistic}: ${count(those.length, 'pipeline')}`,
      cases: [...new Set(those.flatMap(({ row }) => row.cases.examples.slice(0, 1)))],
      finding: {
        kind: 'device-limit',
        summary: `The target blocks on \`${statistic}\`. One case of each pipeline is named.`,
        lines: those.slice(0, MAX_LINES).map(({ row: { name, base, head } }) => {
          return `${name}: ${grouped(base?.[statistic] ?? 0)} → ${grouped(head[statistic] ?? 0)}`;
        }),
        advice: [],
      },
    }),
  );
  const names = new Set(explanations.flatMap(({ cases }) => cases));
  const changes = [...names].map((name) => ({ name, change: 'regressed' as const, ...RECORDS }));
  return { changes, explanations };
}
