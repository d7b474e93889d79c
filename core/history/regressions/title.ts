import { opOf } from '../../cases/case.ts';
import { REGRESSION_KINDS, type RegressionKind } from '../../protocol/blame.ts';
import { count, factor, listed, percent, TWOFOLD } from '../../words.ts';
import type { MeasuredSymptom } from '../bisection/trial.ts';

const MAX_OPS_NAMED = 3;

/** What one case does, and what several do. */
const VERBS = {
  failure: ['fails', 'fail'],
  intermittent: ['fails now and then', 'fail now and then'],
  'lost-support': ['lost support', 'lost support'],
} as const;

/** Such as "6 cases of `SCALE` fail, and 1 case of `ADD` got 12.0% slower". */
export function titleOf(symptoms: MeasuredSymptom[]): string {
  const clauses = REGRESSION_KINDS.flatMap((kind) =>
    clausesOf(
      kind,
      symptoms.filter((it) => it.kind === kind),
    ),
  );
  const title = clauses.join(', and ') || 'nothing was seen to get worse';
  return title.charAt(0).toUpperCase() + title.slice(1);
}

function clausesOf(kind: RegressionKind, symptoms: MeasuredSymptom[]): string[] {
  if (symptoms.length === 0) return [];
  if (kind === 'build') return ['the build fails'];
  const names = new Set(symptoms.map(({ name }) => name));
  const crash = names.delete('') ? ['the test program dies outside any case'] : [];
  if (names.size === 0) return crash;
  const ops = [...new Set([...names].map(opOf))].sort();
  const whose = ops.length > MAX_OPS_NAMED ? count(ops.length, 'op') : listed(ops.map(quoted));
  const verb =
    kind === 'slowdown' ? lossOf(symptoms, names.size) : VERBS[kind][names.size > 1 ? 1 : 0];
  return [...crash, `${count(names.size, 'case')} of ${whose} ${verb}`];
}

function quoted(op: string): string {
  return `\`${op.replaceAll('`', '')}\``;
}

function lossOf(symptoms: MeasuredSymptom[], cases: number): string {
  const worst = symptoms.reduce((most, { size }) => Math.max(most, size), 1);
  const loss = worst < TWOFOLD ? percent(worst - 1) : factor(worst);
  return `got ${cases > 1 ? 'up to ' : ''}${loss} slower`;
}
