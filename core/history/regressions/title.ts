import { opOf } from '../../cases/case.ts';
import { REGRESSION_KINDS, type RegressionKind } from '../../protocol/blame.ts';
import { count, factor, listed, percent, TWOFOLD } from '../../words.ts';
import type { Complaint } from '../bisection/trial.ts';

const MAX_OPS_NAMED = 3;

/** What one case does, and what several do. */
const VERBS = {
  failure: ['fails', 'fail'],
  intermittent: ['fails now and then', 'fail now and then'],
  'lost-support': ['lost support', 'lost support'],
} as const;

/** Such as "6 cases of `SCALE` fail, and 1 case of `ADD` got 12.0% slower". */
export function titleOf(complaints: Complaint[]): string {
  const clauses = REGRESSION_KINDS.flatMap((kind) =>
    clausesOf(
      kind,
      complaints.filter((it) => it.kind === kind),
    ),
  );
  const title = clauses.join(', and ') || 'nothing was seen to get worse';
  return title.charAt(0).toUpperCase() + title.slice(1);
}

function clausesOf(kind: RegressionKind, complaints: Complaint[]): string[] {
  if (complaints.length === 0) return [];
  if (kind === 'build') return ['the build fails'];
  const names = new Set(complaints.map(({ name }) => name));
  const death = names.delete('') ? ['the test program dies outside any case'] : [];
  if (names.size === 0) return death;
  const ops = [...new Set([...names].map(opOf))].sort();
  const whose = ops.length > MAX_OPS_NAMED ? count(ops.length, 'op') : listed(ops.map(quoted));
  const verb =
    kind === 'slowdown' ? lossOf(complaints, names.size) : VERBS[kind][names.size > 1 ? 1 : 0];
  return [...death, `${count(names.size, 'case')} of ${whose} ${verb}`];
}

function quoted(op: string): string {
  return `\`${op.replaceAll('`', '')}\``;
}

function lossOf(complaints: Complaint[], cases: number): string {
  const worst = complaints.reduce((most, { size }) => Math.max(most, size), 1);
  const loss = worst < TWOFOLD ? percent(worst - 1) : factor(worst);
  return `got ${cases > 1 ? 'up to ' : ''}${loss} slower`;
}
