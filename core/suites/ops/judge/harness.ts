import { opOf } from '../../../cases/case.ts';
import type { CaseEvidence } from '../../../engine/evidence.ts';
import { commandForReplay } from '../../../engine/judge/repro-commands.ts';
import type { Obstacle } from '../../../engine/judge/unjudged-reasons.ts';
import { someOps } from '../../../engine/judge/verdict.ts';
import type { Ledger } from '../../../engine/ledger/ledger.ts';
import type { RebuildSteps } from '../../../engine/suite.ts';
import { groupBy } from '../../../group-by.ts';
import type { Impact } from '../../../protocol/impact.ts';
import type { Replay } from '../../../protocol/replay.ts';
import type { CaseChange, Explanation } from '../../../protocol/result.ts';
import { count } from '../../../text-format.ts';
import type { OpsPolicy } from '../policy.ts';

export function impactOf({ traces, head }: Ledger, policy: OpsPolicy): Impact | undefined {
  if (traces.length === 0) return undefined;
  const changed = traces.flatMap((it) => head.unpack(it.changed));
  const ops = [...groupBy(changed, (id) => head.catalogue.opOf(id))]
    .map(([op, ids]) => ({ op, cases: ids.length }))
    .sort((a, b) => b.cases - a.cases);
  const pipelines = traces.flatMap((it) => it.pipelines);
  const hasRun = (id: number): boolean => head.historyOf(id).apart.runs > 0;
  const ran = new Set(
    pipelines.filter(({ cases }) => head.unpack(cases).some(hasRun)).map(({ name }) => name),
  );
  const untested = new Set(pipelines.map(({ name }) => name).filter((name) => !ran.has(name)));
  const dropped = new Set(traces.flatMap((it) => it.dropped));
  return {
    ops,
    wideningReason: policy.wideningReason,
    pipelines: { ran: [...ran].sort(), untested: [...untested].sort(), dropped: [...dropped] },
  };
}

function replaysIn(evidence: CaseEvidence[], { head }: Ledger, rebuild?: RebuildSteps): Replay[] {
  return evidence.flatMap((item) => {
    if (item.type !== 'harness-failure' || item.case >= head.catalogue.names.length) return [];
    const { seed, wrong } = item;
    const command = seed === null ? null : commandForReplay(head, item.case, seed, rebuild);
    return { case: head.catalogue.nameOf(item.case), seed, wrong, command };
  });
}

/** Gives each group of failures the seed and the wrong elements of one of them. */
export function withReplays(
  explanations: Explanation[],
  evidence: CaseEvidence[],
  ledger: Ledger,
  rebuild?: RebuildSteps,
): Explanation[] {
  const replays = replaysIn(evidence, ledger, rebuild);
  return explanations.map((explanation) => {
    const cases = new Set(explanation.head?.failures ? explanation.cases : []);
    const replay = replays.find((it) => cases.has(it.case));
    return replay ? { ...explanation, replay } : explanation;
  });
}

/** One broken op also fails each graph that uses it. Those follow it, and need no advice. */
export function causesFirst(explanations: Explanation[]): Explanation[] {
  const ownOp = ({ cases: [first = ''] }: Explanation): string => opOf(first);
  const wrongOp = ({ replay }: Explanation): string | undefined => replay?.wrong?.tensor;
  const causeOf = (it: Explanation): Explanation | undefined =>
    explanations.find(
      (cause) =>
        cause.change === it.change &&
        ownOp(cause) === wrongOp(it) &&
        ownOp(cause) !== ownOp(it) &&
        ownOp(cause) === wrongOp(cause),
    );
  const effects = groupBy(explanations, causeOf);
  return (effects.get(undefined) ?? []).flatMap((cause) => [
    cause,
    ...(effects.get(cause) ?? []).map((it) => asEffectOf(ownOp(cause), it)),
  ]);
}

function asEffectOf(op: string, explanation: Explanation): Explanation {
  const { finding } = explanation;
  const summary = `It goes wrong at its \`${op}\`, which also fails by itself.`;
  return { ...explanation, finding: finding && { ...finding, summary, advice: [] } };
}

/** A failure under the harness is no outcome, but neither may a budget turn it into a pass. */
export function unansweredFailure(evidence: CaseEvidence[], ledger: Ledger): Obstacle | null {
  const { catalogue, cases } = ledger.head;
  const open = replaysIn(evidence, ledger).find((it) => !cases.has(catalogue.idOf(it.case) ?? -1));
  if (!open) return null;
  const reason = `\`${open.case}\` failed under the harness, and the plain program never ran it. Raise the budget.`;
  return { reason, labFault: false };
}

export function whyWithoutHarness(evidence: CaseEvidence[]): string | undefined {
  return evidence.find((item) => item.type === 'no-harness')?.problem;
}

const MAX_UNCONFIRMED = 3;

export function harnessNotes(evidence: CaseEvidence[], ledger: Ledger): string[] {
  const { head } = ledger;
  const unconfirmed = replaysIn(evidence, ledger).filter(
    (it) => head.historyOf(head.catalogue.idOf(it.case) ?? -1).outcome === 'passed',
  );
  const missed = evidence.flatMap((it) =>
    it.type === 'harness-misses' ? head.unpack(it.cases) : [],
  );
  return [
    ...unconfirmed
      .slice(0, MAX_UNCONFIRMED)
      .map(
        ({ case: name, seed }) =>
          `\`${name}\` failed under the harness${seed === null ? '' : ` with \`--seed ${seed}\``}, and not under the plain program.`,
      ),
    ...(missed.length > 0
      ? [
          `The harness passes ${casesOf(missed, ledger)} that the plain program fails. Set \`runner: plain\` for this target.`,
        ]
      : []),
  ];
}

/** Holds the selection to the run of all cases. */
export function selectionNotes(changes: CaseChange[], ledger: Ledger): string[] {
  const missed = changes
    .filter(({ change }) => change === 'regressed')
    .flatMap(({ name }) => ledger.head.catalogue.idOf(name) ?? [])
    .filter((id) => ledger.unaffected.has(id));
  if (missed.length === 0) return [];
  return [`\`scope: affected\` would have left out ${casesOf(missed, ledger)} that regressed.`];
}

function casesOf(ids: number[], { head }: Ledger): string {
  const ops = new Set(ids.map((id) => head.catalogue.opOf(id)));
  return `${count(ids.length, 'case')} of ${someOps([...ops])}`;
}
