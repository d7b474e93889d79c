import { sum } from 'simple-statistics';
import { isFailure } from '../../../cases/outcome.ts';
import type { CaseCoverage } from '../../../engine/judge/coverage.ts';
import { earlyEnd, type Obstacle } from '../../../engine/judge/unjudged-reasons.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import { isSoftwareName } from '../../../ggml/test-output.ts';
import { noOutcomes } from '../../../protocol/result.ts';
import { count, grouped } from '../../../text-format.ts';
import type { FuzzEvidence, FuzzRefusalEvidence } from '../evidence.ts';
import type { FuzzPolicy } from '../policy.ts';
import { describeLoss } from './notes.ts';

/** How much a job ran, and what it says if it found nothing. */
export interface FuzzCoverage extends CaseCoverage {
  summary: string;
  /** Nothing could be fuzzed, whatever the change is. */
  isInapplicable: boolean;
}

const IDLE: Obstacle = {
  reason: 'The device computed none of the selected graphs.',
  labFault: false,
};

export function fuzzCoverage(
  evidence: FuzzEvidence[],
  ledger: Ledger,
  policy: FuzzPolicy,
): FuzzCoverage {
  const rounds = evidence.filter((item) => item.type === 'fuzz-round');
  const total = (field: 'traced' | 'affected' | 'passed' | 'failed' | 'discarded'): number =>
    sum(rounds.map((round) => round[field]));
  const counts = { ...noOutcomes(), passed: total('passed') };
  for (const { outcome } of ledger.head.cases.values()) counts[outcome] += 1;
  const failing = [...ledger.head.cases.values()].filter(({ outcome }) => isFailure(outcome));
  const isIdle = counts.passed + total('failed') + failing.length === 0;
  const hasBase = ledger.base.program !== null;
  const hasNoGraphs = total('traced') === 0 || total('discarded') > 0;
  const isUnaffected = hasBase && isIdle && !hasNoGraphs && total('affected') === 0;
  const refusal = evidence.find((item) => item.type === 'fuzz-refusal');
  const fault =
    earlyEnd(ledger.end, hasBase) ?? (refusal && obstacleOf(refusal)) ?? lossIn(evidence, policy);
  const { program } = ledger.head;
  const reason = 'that ggml or the CPU refused, or that were too large';
  const summary = isUnaffected
    ? `The change alters the trace of none of ${count(total('traced'), 'graph')}, so none was run.`
    : `${count(counts.passed, 'graph')} passed${hasBase ? ', and none regressed' : ''}.`;
  return {
    device: program && { name: program.device, software: isSoftwareName(program.device) },
    counts,
    leftOut: total('discarded') > 0 ? [{ cases: total('discarded'), reason }] : [],
    obstacle: fault ?? (isIdle && !isUnaffected ? IDLE : null),
    // If only head refuses the harness, the change has done that, and must not pass by it.
    isInapplicable: refusal
      ? ['host', 'base'].includes(refusal.of)
      : !fault && isIdle && hasNoGraphs,
    summary: summary + unreachedChanges(evidence),
  };
}

function obstacleOf({ of, problem }: FuzzRefusalEvidence): Obstacle {
  const reason = {
    input: problem,
    graph: problem,
    host: `No graph was run, since that needs vklab's harness, and ${problem}.`,
    base: `No graph was run, since vklab's harness can't work with base's build: ${problem}.`,
    head: `No graph was run, since vklab's harness can't work with this build: ${problem}.`,
  }[of];
  return { reason, labFault: false };
}

/** Settings other than the main one are extras, which a machine or an old ggml may not allow. */
function lossIn(evidence: FuzzEvidence[], { twin }: FuzzPolicy): Obstacle | null {
  const lost = evidence
    .filter((item) => item.type === 'fuzz-lost-batch')
    .find(({ setting }) => setting === '' || twin);
  return lost ? { reason: describeLoss(lost), labFault: true } : null;
}

function unreachedChanges(evidence: FuzzEvidence[]): string {
  const changed = evidence.find((item) => item.type === 'fuzz-reach')?.changed;
  if (!changed?.unreached) return '';
  return ` ${grouped(changed.unreached)} of the ${count(changed.all, 'changed pipeline')} did not run.`;
}
