import { sum } from 'simple-statistics';
import { opOf } from '../cases/case.ts';
import { isCaseName } from '../cases/selection.ts';
import type { BasePolicy } from '../engine/policy.ts';
import type { JobSpec } from '../engine/suite.ts';
import type { ClassSkip } from '../protocol/health.ts';
import { explanationOf, type JobResult } from '../protocol/result.ts';
import { count, listed } from '../text-format.ts';
import { checksCases } from './registry.ts';

type Skip = BasePolicy['skips'][number];

/** The spec with those of its class's skips that bear on it, or null if it lacks none. */
export function withSkips<Spec extends JobSpec>(
  spec: Spec,
  skips: Pick<ClassSkip, 'ops' | 'reason' | 'blamedTree'>[],
): Spec | null {
  const own = spec.policy.skips;
  const missing = skips
    .filter(({ blamedTree }) => (blamedTree ?? spec.head.tree) === spec.head.tree)
    .filter(({ ops, reason }) => !own.some((it) => it.ops === ops && it.reason === reason))
    .map(({ ops, reason, blamedTree }): Skip => {
      return { ops, reason, byLab: true, blames: blamedTree ?? undefined };
    });
  if (missing.length === 0) return null;
  return { ...spec, policy: { ...spec.policy, skips: [...own, ...missing] } };
}

/** The skips that kept a case out of this result because its own head takes a machine down. */
export function blamingSkips(spec: JobSpec, { leftOut }: JobResult): Skip[] {
  if (!checksCases(spec)) return [];
  return spec.policy.skips
    .filter(({ blames, ops = '' }) => blames === spec.head.tree && isCaseName(ops))
    .filter(({ reason }) => leftOut.some((it) => it.reason.endsWith(reason)));
}

/** Skipping such a case protects the machines, and must not make the change green. */
export function blamedForSkips(spec: JobSpec, result: JobResult): JobResult {
  const cases = blamingSkips(spec, result).flatMap(({ ops }) => ops ?? []);
  if (cases.length === 0) return result;
  const blame = `Head takes the whole machine down in ${listed([...new Set(cases.map(opOf))])}, and base does not.`;
  const records = { base: null, head: { outcome: 'crashed', failures: 1, runs: 1 } } as const;
  const explanation = explanationOf({
    change: 'regressed',
    title: 'Head takes the whole machine down',
    cases,
    ...records,
    finding: {
      kind: 'crash',
      summary: 'The machine went down in this case, and again when the case ran alone.',
      lines: [],
      advice: [
        "Read the kernel's log of the boot before. Repeat it only where a crash is harmless.",
      ],
    },
  });
  const changes = cases.map((name) => ({ name, change: 'regressed' as const, ...records }));
  return {
    ...result,
    verdict: 'regression',
    reason: result.verdict === 'regression' ? `${blame} ${result.reason}` : blame,
    changes: [...changes, ...result.changes.filter(({ name }) => !cases.includes(name))],
    explanations: [explanation, ...result.explanations],
  };
}

/** A job can't pass if the lab's skips leave out more cases than passed, as a skip of many ops may. */
export function unjudgedForSkips(spec: JobSpec, result: JobResult): JobResult {
  if (!checksCases(spec) || result.verdict !== 'pass') return result;
  const reasons = spec.policy.skips.filter(({ byLab }) => byLab).map(({ reason }) => reason);
  const kept = result.leftOut.filter((it) => reasons.some((reason) => it.reason.endsWith(reason)));
  const skipped = sum(kept.map(({ cases }) => cases));
  const { passed } = result.counts;
  if (skipped <= passed) return result;
  const reason = `The lab keeps ${count(skipped, 'case')} off this class, and only ${passed} passed. \`vklab skips\` says why.`;
  return { ...result, verdict: 'unjudged', reason };
}
