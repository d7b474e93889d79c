import { isFailure } from '../../../cases/outcome.ts';
import { explainCases, explainIncident } from '../../../engine/judge/explanations.ts';
import { removedCases } from '../../../engine/ledger/assessed-cases.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import { type CaseScope, scopeOf } from '../../../engine/ledger/scope.ts';
import { recordOf, type TrialHistory } from '../../../engine/ledger/trial-history.ts';
import type { Change, Explanation, JobResult } from '../../../protocol/result.ts';
import { causeOf } from '../causes.ts';
import type { CompilePolicy } from '../policy.ts';

/** No outcome here comes by chance, so one of each side settles a case. A null base lacks it. */
function changeOf(head: TrialHistory, base: TrialHistory | null): Change | null {
  if (head.finding) {
    if (base?.outcome === 'not-run') return 'unconfirmed';
    const isOld = base?.finding && causeOf(base.finding) === causeOf(head.finding);
    return isOld ? 'pre-existing' : 'regressed';
  }
  if (!base) return 'added';
  if (head.outcome === 'not-run' || base.outcome === 'not-run') return null;
  if (head.outcome === base.outcome) return null;
  if (head.outcome === 'unsupported') return 'lost-support';
  return isFailure(base.outcome) ? 'fixed' : 'gained-support';
}

export function changesOf(
  ledger: Ledger,
  policy: CompilePolicy,
  scope: CaseScope,
): Pick<JobResult, 'changes' | 'explanations'> {
  if (!ledger.head.program) return { changes: [], explanations: explainStart(ledger, policy) };
  const counterparts = ledger.counterparts();
  const assessed = scope.selected.flatMap((id) => {
    const onBase = counterparts.get(id);
    const head = ledger.head.historyOf(id);
    const base = onBase === undefined ? null : ledger.base.historyOf(onBase);
    const change = unlessIdentical(changeOf(head, base), policy);
    return change ? [{ id, change, head, base }] : [];
  });
  const removed = removedCases(ledger, scopeOf(ledger.base.catalogue, policy).selected);
  return {
    changes: [
      ...assessed.map(({ id, change, head, base }) => ({
        name: ledger.head.catalogue.nameOf(id),
        change,
        ...(head.finding && { kind: head.finding.kind }),
        base: base && recordOf(base, 'apart'),
        head: recordOf(head, 'apart'),
      })),
      ...removed.map((id) => ({
        name: ledger.base.catalogue.nameOf(id),
        change: 'removed' as const,
        base: recordOf(ledger.base.historyOf(id), 'apart'),
        head: null,
      })),
    ],
    explanations: explainCases(
      ledger,
      assessed.filter(({ change }) => change !== 'added'),
    ),
  };
}

/** Head has no program where it never started, and base has shown that the device does. */
function explainStart(ledger: Ledger, policy: CompilePolicy): Explanation[] {
  const head = ledger.head.incidentAt('start');
  if (!ledger.base.program || !head.finding || ledger.end?.reason !== 'no-start') return [];
  const change = unlessIdentical('regressed', policy);
  const explanation = explainIncident(ledger, { stage: 'start', change, head, base: null });
  const base = { outcome: 'passed', failures: 0, runs: 1 } as const;
  return [{ ...explanation, title: 'The program could not start the device', base }];
}

function unlessIdentical(change: Change | null, { identicalSides }: CompilePolicy): Change | null {
  return identicalSides && change !== null && change !== 'pre-existing' ? 'flaky' : change;
}
