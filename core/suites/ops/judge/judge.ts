import type { Outcome } from '../../../cases/outcome.ts';
import { type CaseEvidence, isCaseEvidence } from '../../../engine/evidence.ts';
import { changesOf } from '../../../engine/judge/changes.ts';
import { coverageOf } from '../../../engine/judge/coverage.ts';
import { durationsIn, learntFrom } from '../../../engine/judge/facts-for-later-jobs.ts';
import { ledgersOf } from '../../../engine/judge/job-ledgers.ts';
import { judgeLayer } from '../../../engine/judge/layer.ts';
import { notesOn, notesOnBase } from '../../../engine/judge/notes.ts';
import { mismatchedSlices, type Obstacle } from '../../../engine/judge/unjudged-reasons.ts';
import { decide, someOps } from '../../../engine/judge/verdict.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import { type CaseScope, scopeOf } from '../../../engine/ledger/scope.ts';
import type { RebuildSteps, SuiteJudgement } from '../../../engine/suite.ts';
import { unjudged } from '../../../protocol/result.ts';
import { count } from '../../../text-format.ts';
import { type CrossCheckEvidence, isCrossCheckEvidence } from '../cross-check/evidence.ts';
import { withTestReview } from '../cross-check/judge-test-changes.ts';
import type { OpsPolicy } from '../policy.ts';
import { requiredCases } from '../required-cases.ts';
import { judgeGpuWork } from './gpu-work.ts';
import {
  causesFirst,
  harnessNotes,
  impactOf,
  selectionNotes,
  unansweredFailure,
  whyWithoutHarness,
  withReplays,
} from './harness.ts';

/** Judges head against base. */
export function judgeOps(
  all: (CaseEvidence | CrossCheckEvidence)[],
  policy: OpsPolicy,
  rebuild?: RebuildSteps,
): SuiteJudgement {
  const evidence = all.filter(isCaseEvidence);
  const crossChecks = all.filter(isCrossCheckEvidence);
  const accounts = ledgersOf(evidence);
  const { ledger, strays } = accounts;
  const scope = scopeOf(ledger.head.catalogue, policy, ledger.unaffected);
  const outcomeOf = (id: number): Outcome => ledger.head.historyOf(id).outcome;
  const coverage = coverageOf(ledger, scope, { outcomeOf, hasBase: true });
  const { invalidBecause, isSimulated, dispatched, ...layer } = judgeLayer(
    evidence,
    ledger,
    policy,
  );
  if (invalidBecause) {
    return {
      result: { ...unjudged(invalidBecause), twin: layer.twin },
      labFault: true,
      learnt: {},
    };
  }
  const work = judgeGpuWork(evidence, ledger, rebuild);
  const { unchecked, ...found } = changesOf(accounts, policy, scope, rebuild);
  const moved = new Set(work.changes.map(({ name }) => name));
  const changes = [...work.changes, ...found.changes.filter(({ name }) => !moved.has(name))];
  const explanations = [
    ...work.explanations,
    ...causesFirst(withReplays(found.explanations, evidence, ledger, rebuild)),
  ];
  coverage.obstacle =
    mismatchedSlices(strays) ??
    coverage.obstacle ??
    work.obstacle ??
    unansweredFailure(evidence, ledger) ??
    openQuestion(ledger, policy, scope, unchecked);
  const { verdict, reason } = decide(explanations, coverage, policy);
  const { device, counts, leftOut, obstacle } = coverage;
  const learnt = {
    ...learntFrom(ledger, policy),
    dispatched,
    ...(isSimulated && { workers: null }),
  };
  const notes = [
    ...notesOn(ledger),
    ...notesOnBase(ledger, unchecked, learnt),
    ...layer.notes,
    ...work.notes,
    ...harnessNotes(evidence, ledger),
    ...selectionNotes(changes, ledger),
  ];
  const harness = { impact: impactOf(ledger, policy), withoutHarness: whyWithoutHarness(evidence) };
  const result = withTestReview(
    {
      verdict,
      reason,
      device,
      counts,
      changes,
      explanations,
      leftOut,
      ...layer,
      ...harness,
      notes,
    },
    { ledger, policy, crossChecks, rebuild },
  );
  return {
    result,
    labFault: result.verdict === 'unjudged' && (obstacle?.labFault ?? false),
    learnt: { ...learnt, durations: durationsIn(evidence) },
  };
}

/**
 * What must have run whatever the budget, and did not. `unchecked` cases are unsupported on head,
 * and unknown on base.
 */
function openQuestion(
  ledger: Ledger,
  policy: OpsPolicy,
  scope: CaseScope,
  unchecked: number,
): Obstacle | null {
  const { catalogue, cases } = ledger.head;
  const neverRan = (ids: number[], which: string): string | null => {
    const unrun = ids.filter((id) => !cases.has(id));
    if (unrun.length === 0) return null;
    const ops = someOps([...new Set(unrun.map((id) => catalogue.opOf(id)))]);
    return `${count(unrun.length, 'case')} of ${ops} ${which} never ran. Raise the budget.`;
  };
  const { added, affected } = requiredCases(ledger, scope.due);
  const reason =
    neverRan(added, 'that head adds') ??
    neverRan(affected, 'that the change affects') ??
    (unchecked > 0 && !policy.allowLostSupport
      ? `${count(unchecked, 'case')} may have lost support: head declines them, and base gave no answer.`
      : null);
  return reason ? { reason, labFault: false } : null;
}
