import { isFailure } from '../../../cases/outcome.ts';
import { isCaseEvidence } from '../../../engine/evidence.ts';
import type { CaseResult } from '../../../engine/judge/case-results.ts';
import { changesOf } from '../../../engine/judge/changes.ts';
import { type JobLedgers, ledgersOf } from '../../../engine/judge/job-ledgers.ts';
import { judgeLayer } from '../../../engine/judge/layer.ts';
import { notesOn } from '../../../engine/judge/notes.ts';
import { decide, describe, sentence } from '../../../engine/judge/verdict.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import { scopeOf } from '../../../engine/ledger/scope.ts';
import { recordOf } from '../../../engine/ledger/trial-history.ts';
import type { RebuildSteps, SuiteJudgement } from '../../../engine/suite.ts';
import type { JobResult } from '../../../protocol/result.ts';
import type { FuzzEvidence } from '../evidence.ts';
import { corpusOf, type FuzzPolicy } from '../policy.ts';
import { type FuzzCoverage, fuzzCoverage } from './coverage.ts';
import { explainGraph } from './explanations.ts';
import { fuzzNotes } from './notes.ts';

const MAX_CORPUS = 500;

/** Judges head against base. A case is blamed by the same rules as one of the ops suite. */
export function judgeFuzz(
  evidence: FuzzEvidence[],
  policy: FuzzPolicy,
  rebuild?: RebuildSteps,
): SuiteJudgement {
  const { accounts, coverage, smallest, facts } = readEvidence(evidence, policy);
  const { ledger } = accounts;
  // The plan has applied the selection: every case is here because it was wanted.
  const whole = { ...policy, selection: {}, cases: null, skips: [] };
  const { changes } = changesOf(accounts, whole, scopeOf(ledger.head.catalogue, whole));
  const explanations = changes.map((it) => explainGraph(it, { ledger, smallest, rebuild }));
  const { verdict, reason } = decide(explanations, coverage, policy);
  return {
    result: {
      verdict,
      reason: verdict === 'pass' ? coverage.summary : reason,
      ...facts,
      changes,
      explanations,
      ...(verdict === 'unjudged' && coverage.isInapplicable && { isInapplicable: true }),
    },
    labFault: verdict === 'unjudged' && (coverage.obstacle?.labFault ?? false),
    learnt: { recheckOnBase: nextCorpus(evidence, ledger, policy) },
  };
}

type FuzzFacts = Pick<JobResult, 'device' | 'twin' | 'counts' | 'leftOut' | 'notes'>;

interface OneBuildResult extends FuzzFacts, Pick<JobResult, 'reason' | 'explanations'> {
  verdict: 'pass' | 'failure' | 'unjudged';
  cases: CaseResult[];
}

/** What one build did, with nothing to compare it with. */
export function judgeOneBuild(evidence: FuzzEvidence[], policy: FuzzPolicy): OneBuildResult {
  const { accounts, coverage, smallest, facts } = readEvidence(evidence, policy);
  const { ledger } = accounts;
  const ran = [...ledger.head.cases].map(([id, history]) => ({
    name: ledger.head.catalogue.nameOf(id),
    kind: history.finding?.kind,
    ...recordOf(history, 'apart'),
  }));
  const explanations = ran
    .filter(({ outcome }) => isFailure(outcome))
    .map(({ name, kind: _, ...head }) => {
      const change = head.failures === 1 && head.runs > 1 ? 'flaky' : null;
      return explainGraph({ name, change, head, base: null }, { ledger, smallest });
    });
  const failures = explanations.filter(({ change }) => change === null);
  const { obstacle, summary } = coverage;
  const verdict = obstacle ? 'unjudged' : 'pass';
  return {
    verdict: failures.length > 0 ? 'failure' : verdict,
    reason:
      failures.length > 0
        ? sentence(describe(failures, 'went wrong'))
        : (obstacle?.reason ?? summary),
    ...facts,
    explanations,
    cases: ran,
  };
}

interface FuzzAccounts {
  accounts: JobLedgers;
  coverage: FuzzCoverage;
  smallest: Set<string>;
  facts: FuzzFacts;
}

function readEvidence(evidence: FuzzEvidence[], policy: FuzzPolicy): FuzzAccounts {
  const trials = evidence.filter(isCaseEvidence);
  const accounts = ledgersOf(trials);
  const { ledger } = accounts;
  const coverage = fuzzCoverage(evidence, ledger, policy);
  const { invalidBecause, twin, notes } = judgeLayer(trials, ledger, policy);
  if (invalidBecause) coverage.obstacle = { reason: invalidBecause, labFault: true };
  const shrunk = evidence.filter((item) => item.type === 'fuzz-shrunk');
  const smallest = shrunk.filter(({ isSmallest }) => isSmallest).map(({ name }) => name);
  const { device, counts, leftOut } = coverage;
  const allNotes = [...notesOn(ledger), ...fuzzNotes(evidence, policy), ...notes];
  return {
    accounts,
    coverage,
    smallest: new Set(smallest),
    facts: { device, counts, leftOut, notes: allNotes, ...(twin && { twin }) },
  };
}

/**
 * A bug that was fixed stays, so that it is noticed if it comes back. A job that found nothing leaves
 * the corpus alone, since another may have added to it meanwhile.
 */
function nextCorpus(
  evidence: FuzzEvidence[],
  { head }: Ledger,
  policy: FuzzPolicy,
): string[] | undefined {
  const fails = (name: string): boolean =>
    head.historyOf(head.catalogue.idOf(name) ?? -1).apart.failures > 1;
  const found = evidence
    .flatMap((item) => (item.type === 'fuzz-shrunk' ? item.name : []))
    .filter(fails);
  if (found.length === 0) return undefined;
  const known = corpusOf(policy);
  return [...new Set([...found, ...known.filter(fails), ...known])].slice(0, MAX_CORPUS);
}
