import { isModelCase, opOf, typesOf } from '../cases/case.ts';
import { groupBy } from '../group-by.ts';
import { type CaseState, isFailing, isSupported, stateAt } from '../protocol/case-states.ts';
import type { SupportCell } from '../protocol/history.ts';
import type { TrackCases, TrackUpdate } from './case-transitions.ts';

export interface OpSupport extends SupportCell {
  op: string;
  types: Record<string, SupportCell>;
}

export interface SupportChange {
  op: string;
  types: string;
  gained: number;
  lost: number;
}

/** Such as `q4_0 f32`. */
function typesLabel(name: string): string {
  return typesOf(name)
    .map(([, type]) => type)
    .join(' ');
}

function cellOf(cases: { state: CaseState }[]): SupportCell {
  const failing = cases.filter(({ state }) => isFailing(state)).length;
  const supported = cases.filter(({ state }) => isSupported(state)).length;
  return { passed: supported - failing, failing, unsupported: cases.length - supported };
}

/** How the cases of the chosen ops stand. One that has no outcome is left out. */
export function supportOf(
  { names, states }: TrackCases,
  isChosen: (op: string) => boolean,
): OpSupport[] {
  const cases = names
    .map((name, number) => ({ name, op: opOf(name), state: stateAt(states, number) }))
    .filter(({ name, op }) => isChosen(op) && !isModelCase(name))
    .filter(({ state }) => state === 'unsupported' || isSupported(state));
  return [...groupBy(cases, ({ op }) => op)].map(([op, ofOp]) => {
    const byTypes = [...groupBy(ofOp, ({ name }) => typesLabel(name))];
    const types = Object.fromEntries(byTypes.map(([label, some]) => [label, cellOf(some)]));
    return { op, ...cellOf(ofOp), types };
  });
}

/** Only a case that was there before can gain or lose support. */
export function supportChangesOf({ names, transitions }: TrackUpdate): SupportChange[] {
  const moved = transitions.flatMap(({ caseNumber, before, now }) => {
    const name = names[caseNumber] ?? '';
    const gained = before === 'unsupported' && isSupported(now);
    const lost = isSupported(before) && now === 'unsupported';
    return gained || lost ? [{ op: opOf(name), types: typesLabel(name), gained }] : [];
  });
  return [...groupBy(moved, ({ op, types }) => `${op}(${types})`).values()].map((group) => {
    const gained = group.filter((each) => each.gained).length;
    return { op: group[0].op, types: group[0].types, gained, lost: group.length - gained };
  });
}
