import { isCaseEvidence } from '../../../engine/evidence.ts';
import { inReportOrder } from '../../../engine/judge/changes.ts';
import { coverageOf } from '../../../engine/judge/coverage.ts';
import { ledgerOf } from '../../../engine/judge/job-ledgers.ts';
import { judgeLayer } from '../../../engine/judge/layer.ts';
import type { Obstacle } from '../../../engine/judge/unjudged-reasons.ts';
import { decide } from '../../../engine/judge/verdict.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import { type CaseScope, scopeOf } from '../../../engine/ledger/scope.ts';
import type { RebuildSteps, SuiteJudgement } from '../../../engine/suite.ts';
import { compileSummaryOf } from '../../../harness/pipeline-statistics.ts';
import type { CompileSummary } from '../../../protocol/pipelines.ts';
import { unjudged } from '../../../protocol/result.ts';
import { count } from '../../../text-format.ts';
import type { CompileEvidence } from '../evidence.ts';
import type { CompilePolicy } from '../policy.ts';
import { blockingStatistics } from './blocking-statistics.ts';
import { changesOf } from './changes.ts';
import { commandFor } from './repro-command.ts';

export function judgeCompile(
  all: CompileEvidence[],
  policy: CompilePolicy,
  rebuild?: RebuildSteps,
): SuiteJudgement {
  const evidence = all.filter(isCaseEvidence);
  const ledger = ledgerOf(evidence);
  const layer = judgeLayer(evidence, ledger, policy);
  const twin = layer.twin && { ...layer.twin, noCompiler: true };
  if (layer.invalidBecause) {
    return { result: { ...unjudged(layer.invalidBecause), twin }, labFault: true, learnt: {} };
  }
  const scope = scopeOf(ledger.head.catalogue, policy);
  const outcomeOf = (id: number) => ledger.head.historyOf(id).outcome;
  const coverage = coverageOf(ledger, scope, { outcomeOf, hasBase: true });
  const obstacle = withoutHarness(all) ?? gapIn(ledger, scope) ?? coverage.obstacle;
  const compilation = compileSummaryOf(all.find((item) => item.type === 'compilation'));
  const found = changesOf(ledger, policy, scope);
  const blocking = blockingStatistics(compilation?.statistics ?? [], policy);
  const blocked = new Set(blocking.changes.map(({ name }) => name));
  const changes = [...blocking.changes, ...found.changes.filter(({ name }) => !blocked.has(name))];
  const explanations = [...found.explanations, ...blocking.explanations].map((it) => ({
    ...it,
    command: commandFor(it.cases, ledger, policy, rebuild),
  }));
  const { verdict, reason } = decide(explanations, { ...coverage, obstacle }, policy);
  const { device, counts, leftOut } = coverage;
  return {
    result: {
      verdict,
      reason: verdict === 'pass' ? passReason(counts.passed, compilation, policy) : reason,
      device,
      twin,
      counts,
      leftOut,
      compilation,
      changes: inReportOrder(changes),
      explanations: inReportOrder(explanations),
      notes: layer.notes,
    },
    labFault: verdict === 'unjudged' && (obstacle?.labFault ?? false),
    learnt: {},
  };
}

function withoutHarness(evidence: CompileEvidence[]): Obstacle | null {
  const lack = evidence.find((item) => item.type === 'no-harness');
  if (!lack) return null;
  return {
    reason: `The compile suite needs vklab's harness, and ${lack.problem}.`,
    labFault: false,
  };
}

/** Only what the change affects is compiled, so no budget excuses leaving any of it out. */
function gapIn(ledger: Ledger, scope: CaseScope): Obstacle | null {
  const { head, base, end } = ledger;
  if (end?.reason !== 'finished' && end?.reason !== 'budget') return null;
  const isOpen = (id: number): boolean => {
    const { outcome } = head.historyOf(id);
    const onBase = ledger.counterparts().get(id);
    const mayBeLost = outcome === 'unsupported' && onBase !== undefined && !base.cases.has(onBase);
    return outcome === 'not-run' || mayBeLost;
  };
  const open = scope.due.filter(isOpen).length;
  if (open === 0) return null;
  const why = end.reason === 'budget' ? 'the budget ended' : 'the program died too often';
  const reason = `${count(open, 'case')} could not be traced and compiled, because ${why}.`;
  return { reason, labFault: false };
}

function passReason(
  traced: number,
  compilation: CompileSummary | undefined,
  { twin, allPipelines }: CompilePolicy,
): string {
  const fit = `${count(traced, 'case')} traced within the device's limits`;
  if (twin) return `${fit}. A twin has no compiler.`;
  const { compiled = 0, statistics = [] } = compilation ?? {};
  const worse = statistics.filter((row) => row.worse.length > 0).length;
  const advice = worse > 0 ? ` ${count(worse, 'pipeline')} got worse, which does not block.` : '';
  if (compiled === 0) return `${fit}, and no pipeline changed.`;
  return `${fit}, and ${count(compiled, allPipelines ? 'pipeline' : 'changed pipeline')} compiled.${advice}`;
}
