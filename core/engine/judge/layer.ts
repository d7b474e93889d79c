import { selectionMatcher } from '../../cases/selection.ts';
import { jobShadersOf } from '../../layer/coverage.ts';
import {
  type Dispatch,
  isLayerEvidence,
  type LayerEvidence,
  narrowest,
  type PresenceEvidence,
} from '../../layer/evidence.ts';
import type { JobResult } from '../../protocol/result.ts';
import type { CaseEvidence } from '../evidence.ts';
import type { Ledger } from '../ledger/ledger.ts';
import type { CasePolicy } from '../policy.ts';

/** What the layer adds to a job's result. */
interface LayerJudgement extends Pick<JobResult, 'twin' | 'shaders' | 'notes'> {
  /** Why no outcome counts: a twin was asked for, and not imposed. */
  invalidBecause: string | null;
  /** A twin or a fault was imposed, so the job says nothing about the real device. */
  isSimulated: boolean;
  dispatched?: Dispatch[];
}

export function judgeLayer(
  evidence: CaseEvidence[],
  ledger: Ledger,
  policy: CasePolicy,
): LayerJudgement {
  const items = evidence.filter(isLayerEvidence);
  const reports = items.filter((item) => item.type === 'layer');
  const imposed = items.find((item) => item.type === 'twin');
  const shaders = jobShadersOf(items, {
    dispatched: policy.dispatchedLastNight,
    ranInFull: ranInFull(ledger, policy),
  });
  const lack = policy.twin && whyNoTwin(items, ledger);
  return {
    ...(policy.twin && {
      twin: { name: policy.twin.name, notImitated: imposed?.notImitated ?? [] },
    }),
    ...(shaders && {
      shaders,
      dispatched: narrowest(items.filter((it) => it.type === 'dispatches')),
    }),
    notes: [...new Set(reports.flatMap((report) => notesOn(report, reports, ledger)))],
    invalidBecause: lack && `A twin needs vklab's Vulkan layer, and ${lack}.`,
    isSimulated: policy.twin !== null || reports.some(({ faults }) => faults !== null),
  };
}

function whyNoTwin(items: LayerEvidence[], { head }: Ledger): string | null {
  const reports = items.filter((item) => item.type === 'layer');
  const problem = reports.find((report) => report.problem !== null)?.problem;
  if (problem) return problem;
  if (reports.length === 0 && head.program) return 'the agent did not load it';
  const computed = [...head.cases.values()].some(({ apart }) => apart.runs > 0);
  const imposed = items.some((item) => item.type === 'twin');
  return computed && !imposed ? 'the cases ran on a device that it did not see' : null;
}

function describeFaults({ side, faults }: PresenceEvidence, all: PresenceEvidence[]): string {
  return all.every((other) => other.side !== side || other.struck === false)
    ? `No fault struck ${side}, though it was given \`${faults}\`.`
    : `Faults were injected into ${side}: \`${faults}\`.`;
}

function notesOn(report: PresenceEvidence, all: PresenceEvidence[], { head }: Ledger): string[] {
  const { problem, faults } = report;
  if (problem === null) return faults ? [describeFaults(report, all)] : [];
  const unfaulted = faults ? ["No fault was injected without vklab's Vulkan layer."] : [];
  // Other backends have no use for the layer.
  if (!head.program?.backend?.startsWith('Vulkan')) return unfaulted;
  const blind = `Without vklab's Vulkan layer there is no proof that the GPU did the work, and no shader is named or counted: ${problem}.`;
  return [blind, ...unfaulted];
}

/** A case that is always skipped dispatched nothing last night either. */
function ranInFull({ head }: Ledger, policy: CasePolicy): (op: string) => boolean {
  const { catalogue, cases } = head;
  const skips = policy.skips.map(selectionMatcher);
  const unrun = catalogue
    .ids()
    .filter((id) => !cases.has(id) && !skips.some((matches) => matches(catalogue.nameOf(id))));
  const partlyRun = new Set(unrun.map((id) => catalogue.opOf(id)));
  return (op) => !partlyRun.has(op);
}
