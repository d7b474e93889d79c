import { opOf, splitList } from '../../../core/cases/case.ts';
import { isFailure, type Outcome } from '../../../core/cases/outcome.ts';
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
  const patterns = splitList(params.replace(/\s*=\s*/g, '='))
    .flatMap((field) => field.split(/\s+/))
    .map(patternOf);
  return rows.filter(
    (row) =>
      (!op || row.op === op) &&
      (!outcome || row.outcome === outcome) &&
      (!change || row.change === change) &&
      patterns.every((pattern) => pattern.test(row.name)),
  );
}

/** `n=1` finds neither `n=16` nor `min=1`. Other text is found anywhere, as it is being typed. */
function patternOf(term: string): RegExp {
  const start = /^\w+=/.test(term) ? '(?<!\\w)' : '';
  const end = /=-?\d+$/.test(term) ? '(?!\\d)' : '';
  return new RegExp(start + term.replace(/\W/g, '\\$&') + end, 'i');
}
