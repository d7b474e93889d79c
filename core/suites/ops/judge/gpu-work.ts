import type { Finding } from '../../../diagnosis/finding.ts';
import type { CaseEvidence } from '../../../engine/evidence.ts';
import { commandForCases } from '../../../engine/judge/repro-commands.ts';
import type { Obstacle } from '../../../engine/judge/unjudged-reasons.ts';
import { someOps } from '../../../engine/judge/verdict.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import type { RebuildSteps } from '../../../engine/suite.ts';
import type { SideName } from '../../../protocol/job.ts';
import { type CaseChange, type Explanation, explanationOf } from '../../../protocol/result.ts';
import { count } from '../../../text-format.ts';
import { needsShader, passesByOp } from '../gpu-work.ts';

/** What it means that some of head's passes came with no dispatch. */
interface GpuWork {
  changes: CaseChange[];
  explanations: Explanation[];
  obstacle: Obstacle | null;
  notes: string[];
}

const PASSED = { outcome: 'passed', failures: 0, runs: 1 } as const;

const ON_THE_CPU: Finding = {
  kind: 'no-gpu',
  summary: 'The results are right, but head gives the GPU no shader to run for them. Base does.',
  lines: [],
  advice: ['Look for a path that computes on the CPU, or that returns before its dispatch.'],
};

export function judgeGpuWork(
  evidence: CaseEvidence[],
  ledger: Ledger,
  rebuild?: RebuildSteps,
): GpuWork {
  const { head, base } = ledger;
  const passes = passesByOp(head);
  const unproven = [...passes.keys()].filter((op) => !head.dispatches.get(op));
  const idle = unproven.filter((op) => head.dispatches.has(op) && needsShader(op));
  const explanations = [...passes].flatMap(([op, all]): Explanation | [] => {
    const hasMoved = idle.includes(op) && base.dispatches.get(op);
    const ids = hasMoved ? all : all.filter((id) => ledger.ofIdleTypes.has(id));
    if (ids.length === 0) return [];
    return explanationOf({
      change: 'regressed',
      title: `\`${op}\`: ${count(ids.length, 'case')} no longer computed on the GPU`,
      cases: ids.map((id) => head.catalogue.nameOf(id)),
      base: PASSED,
      head: PASSED,
      finding: ON_THE_CPU,
      command: commandForCases(head, ids, rebuild),
    });
  });
  const change = { change: 'regressed', kind: 'no-gpu', base: PASSED, head: PASSED } as const;
  const excused = unproven.filter((op) => !idle.includes(op));
  return {
    changes: explanations.flatMap(({ cases }) => cases.map((name) => ({ name, ...change }))),
    explanations,
    obstacle: idleness(idle) ?? bypass(evidence, ledger),
    notes: excused.length > 0 ? notesOn(excused, evidence, ledger) : [],
  };
}

function idleness(ops: string[]): Obstacle | null {
  if (ops.length === 0) return null;
  const reason = `The cases of ${someOps(ops)} passed, but no shader was dispatched for them, so the GPU did not compute them.`;
  return { reason, labFault: false };
}

/** The layer is loaded by a program's first call to Vulkan. */
function bypass(evidence: CaseEvidence[], { head }: Ledger): Obstacle | null {
  const isBypassed = isRecorded(evidence, 'base') && isRecorded(evidence, 'head') === false;
  if (!isBypassed || !head.usesVulkan) return null;
  const reason = "vklab's Vulkan layer saw base and not head, so head may not use Vulkan at all.";
  return { reason, labFault: false };
}

function isRecorded(evidence: CaseEvidence[], side: SideName): boolean | undefined {
  const last = evidence.filter((item) => item.type === 'layer').findLast((it) => it.side === side);
  return last && last.problem === null;
}

function notesOn(ops: string[], evidence: CaseEvidence[], { head }: Ledger): string[] {
  if (!head.usesVulkan) {
    const backend = head.program?.backend;
    return [`There is no proof that a GPU did the work: vklab can't watch ${backend}.`];
  }
  // Where the layer is missing, its own note says so.
  if (!isRecorded(evidence, 'head')) return [];
  return [
    `There is no proof that the GPU computed ${someOps(ops)}: no dispatch was seen. Views, copies and empty tensors need none.`,
  ];
}
