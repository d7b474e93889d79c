import type { Outcome } from '../../../cases/outcome.ts';
import type { SuiteJudgement } from '../../../engine/suite.ts';
import { judgeLayer } from '../../../layer/judge.ts';
import type { Change, Explanation, Verdict } from '../../../protocol/result.ts';
import { unjudged } from '../../../protocol/result.ts';
import { count } from '../../../words.ts';
import type { CrossCheckEvidence } from '../cross-check/evidence.ts';
import { isCrossCheckEvidence } from '../cross-check/evidence.ts';
import { withTestReview } from '../cross-check/review.ts';
import type { OpsEvidence } from '../evidence.ts';
import { isOpsEvidence } from '../evidence.ts';
import type { OpsPolicy } from '../policy.ts';
import { scopeOf, selectedOf } from '../scope.ts';
import { accountsOf, ledgerOf } from './admissible.ts';
import { changesOf } from './changes.ts';
import type { Rebuild } from './commands.ts';
import type { Coverage } from './coverage.ts';
import { coverageOf } from './coverage.ts';
import { judgeGpuWork } from './gpu-work.ts';
import { durationsIn, learntFrom } from './learnt.ts';
import { notesOn, notesOnBase } from './notes.ts';
import { strayed } from './obstacles.ts';
import { openQuestion } from './open-questions.ts';
import { describe, sentence } from './reasons.ts';
import type { CaseResult } from './without-base.ts';

/** Judges head against base. */
export function judgeOps(
  all: (OpsEvidence | CrossCheckEvidence)[],
  policy: OpsPolicy,
  rebuild?: Rebuild,
): SuiteJudgement {
  const evidence = all.filter(isOpsEvidence);
  const crossChecks = all.filter(isCrossCheckEvidence);
  const accounts = accountsOf(evidence);
  const { ledger, strays } = accounts;
  const scope = scopeOf(ledger.head.catalogue, policy);
  const outcomeOf = (id: number): Outcome => ledger.head.historyOf(id).outcome;
  const coverage = coverageOf(ledger, scope, { outcomeOf, hasBase: true });
  const { voidBecause, isStaged, dispatched, ...layer } = judgeLayer(evidence, ledger, policy);
  if (voidBecause) {
    return { result: { ...unjudged(voidBecause), twin: layer.twin }, labFault: true, learnt: {} };
  }
  const work = judgeGpuWork(evidence, ledger, rebuild);
  const { unchecked, ...found } = changesOf(accounts, policy, scope, rebuild);
  const moved = new Set(work.changes.map(({ name }) => name));
  const changes = [...work.changes, ...found.changes.filter(({ name }) => !moved.has(name))];
  const explanations = [...work.explanations, ...found.explanations];
  coverage.obstacle =
    strayed(strays) ??
    coverage.obstacle ??
    work.obstacle ??
    openQuestion(ledger, policy, scope, unchecked);
  const { verdict, reason } = decide(explanations, coverage, policy);
  const { device, counts, leftOut, obstacle } = coverage;
  const learnt = { ...learntFrom(ledger, policy), dispatched, ...(isStaged && { workers: null }) };
  const notes = [
    ...notesOn(ledger),
    ...notesOnBase(ledger, unchecked, learnt),
    ...layer.notes,
    ...work.notes,
  ];
  const result = withTestReview(
    { verdict, reason, device, counts, changes, explanations, leftOut, ...layer, notes },
    { ledger, policy, crossChecks, rebuild },
  );
  return {
    result,
    labFault: result.verdict === 'unjudged' && (obstacle?.labFault ?? false),
    learnt: { ...learnt, durations: durationsIn(evidence) },
  };
}

export function decide(
  explanations: Explanation[],
  { obstacle, counts }: Coverage,
  policy: OpsPolicy,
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

/** Every selected case with its outcome on head, which a result leaves out for its size. */
export function outcomesOfHead(evidence: OpsEvidence[], policy: OpsPolicy): CaseResult[] {
  const { head } = ledgerOf(evidence);
  return selectedOf(head.catalogue, policy).map((id) => ({
    name: head.catalogue.nameOf(id),
    outcome: head.historyOf(id).outcome,
  }));
}
