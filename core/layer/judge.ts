import { selectionMatcher } from '../cases/selection.ts';
import type { JobResult } from '../protocol/result.ts';
import type { OpsEvidence } from '../suites/ops/evidence.ts';
import type { Ledger } from '../suites/ops/ledger.ts';
import type { OpsPolicy } from '../suites/ops/policy.ts';
import { jobShadersOf } from './coverage.ts';
import { type Dispatch, narrowest } from './dispatch.ts';
import { isLayerEvidence } from './evidence.ts';
import { FAULTS } from './variables.ts';

/** What the layer adds to the result of an ops job. */
export interface LayerJudgement extends Pick<JobResult, 'twin' | 'shaders' | 'notes'> {
  /** Why nothing that was seen may count: a twin was asked for, and not imposed. */
  voidBecause: string | null;
  /** The device was not itself, so nothing can be learnt about its class. */
  isStaged: boolean;
  dispatched?: Dispatch[];
}

export function judgeLayer(
  evidence: OpsEvidence[],
  ledger: Ledger,
  policy: OpsPolicy,
): LayerJudgement {
  const items = evidence.filter(isLayerEvidence);
  const reports = items.filter((item) => item.type === 'layer');
  const problem = reports.find((report) => report.problem !== null)?.problem;
  const imposed = items.find((item) => item.type === 'twin');
  const faulted = [ledger.base.program, ledger.head.program].flatMap((program) =>
    program?.env[FAULTS] ? [`${program.side} with \`${program.env[FAULTS]}\``] : [],
  );
  const lastNight = {
    dispatched: policy.dispatchedLastNight,
    ranInFull: ranInFull(ledger, policy),
  };
  const shaders = jobShadersOf(items, lastNight);
  // An agent that is older than twins runs such a job as any other.
  const computed = [...ledger.head.cases.values()].some(({ apart }) => apart.runs > 0);
  const ignored = (computed && !imposed) || (reports.length === 0 && ledger.head.program !== null);
  const lack = problem ?? (ignored ? 'the agent did not load it' : null);
  return {
    ...(policy.twin && {
      twin: { name: policy.twin.name, notImitated: imposed?.notImitated ?? [] },
    }),
    ...(shaders && {
      shaders,
      dispatched: narrowest(items.filter((it) => it.type === 'dispatches')),
    }),
    notes: problem ? notesWithout(problem, ledger, faulted) : faulted.map(faultNote),
    voidBecause: policy.twin && lack ? `A twin needs vklab's Vulkan layer, and ${lack}.` : null,
    isStaged: policy.twin !== null || faulted.length > 0,
  };
}

const faultNote = (side: string): string => `Faults were injected into ${side}.`;

/** Other backends have no use for the layer. */
function notesWithout(problem: string, { head }: Ledger, faulted: string[]): string[] {
  if (!head.program?.backend?.startsWith('Vulkan')) return [];
  const faults = faulted.length > 0 ? ' No fault was injected.' : '';
  return [`No shader is named or counted without vklab's Vulkan layer: ${problem}.${faults}`];
}

/** A case that is always skipped dispatched nothing last night either. */
function ranInFull({ head }: Ledger, policy: OpsPolicy): (op: string) => boolean {
  const { catalogue, cases } = head;
  const skips = policy.skips.map(selectionMatcher);
  const unrun = catalogue
    .ids()
    .filter((id) => !cases.has(id) && !skips.some((matches) => matches(catalogue.nameOf(id))));
  const partlyRun = new Set(unrun.map((id) => catalogue.opOf(id)));
  return (op) => !partlyRun.has(op);
}
