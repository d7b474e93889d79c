import type { Outcome } from '../../../cases/outcome.ts';
import type { CaseEvidence } from '../../../engine/evidence.ts';
import { isCaseEvidence } from '../../../engine/evidence.ts';
import { accountsOf, ledgerOf } from '../../../engine/judge/admissible.ts';
import { changesOf } from '../../../engine/judge/changes.ts';
import { coverageOf } from '../../../engine/judge/coverage.ts';
import { judgeLayer } from '../../../engine/judge/layer.ts';
import { durationsIn, learntFrom } from '../../../engine/judge/learnt.ts';
import { notesOn, notesOnBase } from '../../../engine/judge/notes.ts';
import { strayed } from '../../../engine/judge/obstacles.ts';
import { decide } from '../../../engine/judge/reasons.ts';
import { scopeOf, selectedOf } from '../../../engine/ledger/scope.ts';
import type { Rebuild, SuiteJudgement } from '../../../engine/suite.ts';
import { unjudged } from '../../../protocol/result.ts';
import type { CrossCheckEvidence } from '../cross-check/evidence.ts';
import { isCrossCheckEvidence } from '../cross-check/evidence.ts';
import { withTestReview } from '../cross-check/review.ts';
import type { OpsPolicy } from '../policy.ts';
import { judgeGpuWork } from './gpu-work.ts';
import { openQuestion } from './open-questions.ts';
import type { CaseResult } from './without-base.ts';

/** Judges head against base. */
export function judgeOps(
  all: (CaseEvidence | CrossCheckEvidence)[],
  policy: OpsPolicy,
  rebuild?: Rebuild,
): SuiteJudgement {
  const evidence = all.filter(isCaseEvidence);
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

/** Every selected case with its outcome on head, which a result leaves out for its size. */
export function outcomesOfHead(evidence: CaseEvidence[], policy: OpsPolicy): CaseResult[] {
  const { head } = ledgerOf(evidence);
  return selectedOf(head.catalogue, policy).map((id) => ({
    name: head.catalogue.nameOf(id),
    outcome: head.historyOf(id).outcome,
  }));
}
