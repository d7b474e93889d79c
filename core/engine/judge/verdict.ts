import { opOf } from '../../cases/case.ts';
import type { Change, Explanation, Verdict } from '../../protocol/result.ts';
import { count, listed } from '../../text-format.ts';
import type { CasePolicy } from '../policy.ts';
import type { CaseCoverage } from './coverage.ts';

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

export function decide(
  explanations: Explanation[],
  { obstacle, counts }: CaseCoverage,
  policy: CasePolicy,
): { verdict: Verdict; reason: string } {
  const those = (change: Change): Explanation[] =>
    explanations.filter((it) => it.change === change);
  const blamed = [
    ...describe(those('regressed'), 'regressed'),
    ...describe(policy.allowLostSupport ? [] : those('lost-support'), 'lost support'),
  ];
  if (blamed.length > 0) return { verdict: 'regression', reason: sentence(blamed) };
  if (obstacle) return { verdict: 'unjudged', reason: obstacle.reason };
  const open = describe(those('unconfirmed'), 'failed');
  if (open.length > 0) {
    return {
      verdict: 'unjudged',
      reason: `${sentence(open)} There were too few reruns to say why.`,
    };
  }
  return { verdict: 'pass', reason: `${count(counts.passed, 'case')} passed, and none regressed.` };
}
