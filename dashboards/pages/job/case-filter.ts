import { opOf } from '../../../core/cases/case.ts';
import { isFailure, type Outcome } from '../../../core/cases/outcome.ts';
import { caseMatcher } from '../../../core/cases/search.ts';
import type { CaseTable } from '../../../core/protocol/job-cases.ts';
import { CHANGES, type Change } from '../../../core/protocol/result.ts';

export interface CaseRow {
  name: string;
  op: string;
  outcome: Outcome;
  change: Change | null;
}

/** What changed comes first, then what else failed, then the rest in the program's order. */
export function rowsOf({ names, outcomes, changes }: CaseTable): CaseRow[] {
  const rows = names.map((name, place) => ({
    name,
    op: opOf(name),
    outcome: outcomes[place] ?? 'not-run',
    change: changes[place] ?? null,
  }));
  return rows.sort((a, b) => rankOf(a) - rankOf(b));
}

function rankOf({ change, outcome }: CaseRow): number {
  if (change) return CHANGES.indexOf(change);
  return CHANGES.length + (isFailure(outcome) ? 0 : 1);
}

type Filters = Partial<Record<'op' | 'outcome' | 'change' | 'params', string>>;

export function filterCases(rows: CaseRow[], filters: Filters): CaseRow[] {
  const { op, outcome, change, params = '' } = filters;
  const fits = caseMatcher(params);
  return rows.filter(
    (row) =>
      (!op || row.op === op) &&
      (!outcome || row.outcome === outcome) &&
      (!change || row.change === change) &&
      fits(row.name),
  );
}
