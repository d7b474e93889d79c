import { pack } from '../../../cases/packing.ts';
import type { CaseFailure, TrialsEvidence } from '../../../engine/evidence.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import { groupBy } from '../../../group-by.ts';
import { blamePipeline } from '../../../harness/compile-failures.ts';
import { isSupported } from '../../../harness/trace-diff.ts';
import type { CaseTrace, TracedPipeline } from '../../../harness/traces.ts';
import type { SideName } from '../../../protocol/job.ts';
import { causeOf } from '../causes.ts';
import type { CompiledSide } from './compiling.ts';

const FIT_THE_LIMITS = ["Size it by the device's limits, or declare the op unsupported there."];

function overLimits(pipeline: TracedPipeline): CaseFailure {
  const finding = blamePipeline(pipeline, (named) => ({
    kind: 'device-limit',
    summary: `The device can't take ${named}: ${pipeline.objection}.`,
    lines: [],
    advice: FIT_THE_LIMITS,
  }));
  return { outcome: 'failed', finding };
}

function dispatchOverLimits(objection: string): CaseFailure {
  const summary = `The device can't take a dispatch of ${objection.replace(/^[^:]+/, '`$&`')}.`;
  return {
    outcome: 'failed',
    finding: { kind: 'device-limit', summary, lines: [], advice: FIT_THE_LIMITS },
  };
}

const NO_WORK: CaseFailure = {
  outcome: 'failed',
  finding: {
    kind: 'wrong-result',
    summary: 'Head gives the GPU no work, or a dispatch of no workgroups, where base gave it some.',
    lines: [],
    advice: [
      "Look for an overflow or an early return in what is worked out from the device's limits.",
    ],
  },
};

const UNREADABLE: CaseFailure = {
  outcome: 'failed',
  finding: {
    kind: 'incomplete',
    summary: 'The case ended before it computed its graph.',
    lines: [],
    advice: ["Look in the job's log for a buffer that ggml refused to allocate."],
  },
};

function hasLostWork(base: CaseTrace | undefined, head: CaseTrace | undefined): boolean {
  if (!base || !head?.hash || !isSupported(head) || head.commands >= base.commands) return false;
  return head.commands === 0 || (head.emptyDispatches ?? 0) > (base.emptyDispatches ?? 0);
}

function failuresOf({ traces, deaths, results }: CompiledSide, id: number): CaseFailure[] {
  const [trace, death] = [traces.get(id), deaths.get(id)];
  if (death || !trace) return death ? [death] : [];
  if (trace.hash === null && trace.commands === 0) return [UNREADABLE];
  const failures = trace.pipelines.map((it) =>
    it.objection ? overLimits(it) : results.get(it.key)?.failure,
  );
  return failures
    .filter((it) => it !== undefined)
    .concat(trace.objections?.map(dispatchOverLimits) ?? []);
}

/** One trial of each case that has an outcome. */
export function trialsOf(ledger: Ledger, sides: Record<SideName, CompiledSide>): TrialsEvidence[] {
  const failures: Record<SideName, Map<number, CaseFailure>> = { base: new Map(), head: new Map() };
  for (const id of reachedOn(sides.base)) {
    const [first] = failuresOf(sides.base, id);
    if (first) failures.base.set(id, first);
  }
  for (const id of reachedOn(sides.head)) {
    const onBase = ledger.counterparts().get(id) ?? -1;
    const isIdle = hasLostWork(sides.base.traces.get(onBase), sides.head.traces.get(id));
    const own = [...failuresOf(sides.head, id), ...(isIdle ? [NO_WORK] : [])];
    const [first] = own;
    if (!first) continue;
    // A case has one finding. An old failure must not hide a new one, nor pass for one.
    const old = new Map(failuresOf(sides.base, onBase).map((it) => [causeOf(it.finding), it]));
    const fresh = own.find(({ finding }) => !old.has(causeOf(finding)));
    failures.head.set(id, fresh ?? first);
    const excuse = !fresh && old.get(causeOf(first.finding));
    if (excuse) failures.base.set(onBase, excuse);
  }
  return (['base', 'head'] as const).map((side) => trialsOn(side, sides[side], failures[side]));
}

function reachedOn({ traces, deaths }: CompiledSide): number[] {
  return [...traces.keys(), ...deaths.keys()];
}

function trialsOn(
  side: SideName,
  { traces, wanted, results }: CompiledSide,
  failures: Map<number, CaseFailure>,
): TrialsEvidence {
  const isPending = ({ key }: TracedPipeline): boolean => wanted.has(key) && !results.has(key);
  const passed: number[] = [];
  const unsupported: number[] = [];
  for (const [id, trace] of traces) {
    if (!isSupported(trace)) unsupported.push(id);
    else if (!failures.has(id) && !trace.pipelines.some(isPending)) passed.push(id);
  }
  const alike = groupBy(failures, ([, { finding }]) => [finding.summary, ...finding.lines].join());
  return {
    type: 'trials',
    side,
    batch: 0,
    setting: 'apart',
    passed: pack(passed),
    unsupported: pack(unsupported),
    failures: [...alike.values()].map((cases) => ({
      ...cases[0][1],
      cases: pack(cases.map(([id]) => id)),
    })),
  };
}
