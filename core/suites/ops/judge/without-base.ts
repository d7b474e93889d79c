import { isFailure, type Outcome } from '../../../cases/outcome.ts';
import type { CaseEvidence } from '../../../engine/evidence.ts';
import type { CaseResult } from '../../../engine/judge/case-results.ts';
import { type CaseCoverage, coverageOf } from '../../../engine/judge/coverage.ts';
import { explainCases, explainIncident, settingOf } from '../../../engine/judge/explanations.ts';
import { ledgerOf } from '../../../engine/judge/job-ledgers.ts';
import { judgeLayer } from '../../../engine/judge/layer.ts';
import { notesOn } from '../../../engine/judge/notes.ts';
import { describe, sentence } from '../../../engine/judge/verdict.ts';
import { wantWithoutBase } from '../../../engine/ledger/assessment.ts';
import { scopeOf } from '../../../engine/ledger/scope.ts';
import { isGrave, recordOf, type TrialHistory } from '../../../engine/ledger/trial-history.ts';
import { type Explanation, type JobResult, unjudged } from '../../../protocol/result.ts';
import { count } from '../../../text-format.ts';
import type { OpsPolicy } from '../policy.ts';
import { judgeGpuWork } from './gpu-work.ts';
import { harnessNotes, unansweredFailure, whyWithoutHarness, withReplays } from './harness.ts';

/** What one program did, with nothing to compare it with. */
interface ResultWithoutBase
  extends Pick<
    JobResult,
    | 'reason'
    | 'device'
    | 'counts'
    | 'explanations'
    | 'leftOut'
    | 'notes'
    | 'twin'
    | 'shaders'
    | 'withoutHarness'
  > {
  verdict: 'pass' | 'failure' | 'unjudged';
  cases: CaseResult[];
}

/** Inputs are random, so one wrong result that no retry repeats is shown and forgiven. */
function isForgiven(history: TrialHistory): boolean {
  const retried = wantWithoutBase(history) === null;
  const failures = history.apart.failures + history['in-batch'].failures;
  return failures === 1 && retried && !isGrave(history);
}

export function judgeWithoutBase(evidence: CaseEvidence[], policy: OpsPolicy): ResultWithoutBase {
  const ledger = ledgerOf(evidence);
  const { head, end } = ledger;
  const { invalidBecause, twin, shaders, notes } = judgeLayer(evidence, ledger, policy);
  if (invalidBecause) return { ...unjudged(invalidBecause), verdict: 'unjudged', twin, cases: [] };
  const scope = scopeOf(head.catalogue, policy);
  const outcomeOf = (id: number): Outcome =>
    isForgiven(head.historyOf(id)) ? 'passed' : head.historyOf(id).outcome;
  const coverage = coverageOf(ledger, scope, { outcomeOf, hasBase: false });
  const work = judgeGpuWork(evidence, ledger);
  coverage.obstacle ??= work.obstacle ?? unansweredFailure(evidence, ledger);

  const subjects = scope.selected
    .map((id) => ({ id, head: head.historyOf(id), base: null }))
    .filter((subject) => isFailure(subject.head.outcome));
  const blamed = subjects
    .filter((it) => !isForgiven(it.head))
    .map((it) => ({ ...it, change: null }));
  const flaky = subjects
    .filter((it) => isForgiven(it.head))
    .map((it) => ({ ...it, change: 'flaky' as const }));
  const failures = [
    ...explainCases(ledger, blamed),
    ...[...head.incidents].map(([stage, history]) =>
      explainIncident(ledger, { stage, change: null, head: history, base: null }),
    ),
  ];
  const deviceWorked = ['finished', 'budget', 'stalled', 'unreadable', 'stopped'].includes(
    end?.reason ?? '',
  );
  const { device, counts, leftOut } = coverage;
  return {
    ...decide(deviceWorked ? failures : [], coverage),
    device,
    counts,
    explanations: withReplays([...failures, ...explainCases(ledger, flaky)], evidence, ledger),
    leftOut,
    twin,
    shaders,
    withoutHarness: whyWithoutHarness(evidence),
    notes: [...notesOn(ledger), ...notes, ...work.notes, ...harnessNotes(evidence, ledger)],
    cases: scope.selected.map((id) => ({
      name: head.catalogue.nameOf(id),
      outcome: outcomeOf(id),
      ...detailsOf(head.historyOf(id)),
    })),
  };
}

function decide(
  failures: Explanation[],
  { obstacle, counts }: CaseCoverage,
): Pick<ResultWithoutBase, 'verdict' | 'reason'> {
  if (failures.length > 0)
    return { verdict: 'failure', reason: sentence(describe(failures, 'went wrong')) };
  if (obstacle) return { verdict: 'unjudged', reason: obstacle.reason };
  return { verdict: 'pass', reason: `${count(counts.passed, 'case')} passed.` };
}

function detailsOf(history: TrialHistory): Pick<CaseResult, 'kind' | 'failures' | 'runs'> {
  if (!history.finding) return {};
  const { failures, runs } = recordOf(history, settingOf(history));
  return { kind: history.finding.kind, failures, runs };
}
