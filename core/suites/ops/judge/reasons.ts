import { opOf } from '../../../cases/case.ts';
import type { Explanation } from '../../../protocol/result.ts';
import { count, listed } from '../../../words.ts';

/** Their names, or their number where there are many. */
export function someOps(ops: string[]): string {
  return ops.length > 4 ? count(ops.length, 'op') : listed(ops);
}

/** Such as "15 cases of SCALE and ROLL regressed". */
export function describe(explanations: Explanation[], verb: string): string[] {
  const cases = explanations.flatMap((explanation) => explanation.cases);
  const ops = [...new Set(cases.map(opOf))];
  const incidents = explanations.filter((explanation) => explanation.cases.length === 0);
  return [
    ...(cases.length > 0 ? [`${count(cases.length, 'case')} of ${someOps(ops)} ${verb}`] : []),
    ...incidents.map(({ title }) => title.replace(/^The/, 'the')),
  ];
}

export function sentence(clauses: string[]): string {
  return `${clauses.join('; ').replace(/^the/, 'The')}.`;
}
