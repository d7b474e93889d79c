import { isModelCase } from '../cases/case.ts';
import { findCounterparts } from '../cases/counterparts.ts';
import { isFailure } from '../cases/outcome.ts';
import { pack } from '../cases/packing.ts';
import { isCaseEvidence } from '../engine/evidence.ts';
import { settingOf } from '../engine/judge/explanations.ts';
import { ledgerOf } from '../engine/judge/job-ledgers.ts';
import { recordOf } from '../engine/ledger/trial-history.ts';
import { isGraphName } from '../graphs/name.ts';
import {
  CASE_STATES,
  type CaseState,
  isFailing,
  stateAt,
  stateOf,
  wentWrong,
} from '../protocol/case-states.ts';
import type { Evidence } from '../suites/schemas.ts';

/** What one night saw of head's cases. */
export interface ObservedCases {
  states: Map<string, CaseState>;
  /** The listing was complete, so a case that is missing from `states` does not exist. */
  complete: boolean;
}

/** Null when the device computed no case, so that the night says nothing of any. */
export function observedCasesOf(evidence: Evidence[]): ObservedCases | null {
  const { head } = ledgerOf(evidence.filter(isCaseEvidence));
  const histories = [...head.cases.values()];
  if (!histories.some(({ outcome }) => outcome === 'passed' || isFailure(outcome))) return null;
  const states = new Map<string, CaseState>();
  for (const [id, name] of head.catalogue.names.entries()) {
    const history = head.historyOf(id);
    states.set(name, stateOf(recordOf(history, settingOf(history))));
  }
  return { states, complete: head.program?.partialListing === false };
}

/** What a track knows of its repository's cases. */
export interface TrackCases {
  /** By number. */
  names: string[];
  states: Uint8Array;
}

/** A case that changed state or name, or flaked. On a first night, any that did not pass. */
export interface CaseTransition {
  caseNumber: number;
  before: CaseState;
  now: CaseState;
  /** Its number until tonight renamed it. */
  formerNumber: number | null;
}

export interface TrackUpdate extends TrackCases {
  states: Uint8Array<ArrayBuffer>;
  transitions: CaseTransition[];
  /** The numbers of the cases that did not run, packed. They keep their earlier state. */
  notRun: string;
  /** How many of this suite's cases are now failing, whether they ran tonight or not. */
  failing: number;
}

/** Adds one night to what a track knows. Names that are new take the next numbers. */
export function applyNight(known: TrackCases, seen: ObservedCases): TrackUpdate {
  const knownNames = new Set(known.names);
  const names = [...known.names, ...[...seen.states.keys()].filter((it) => !knownNames.has(it))];
  const states = new Uint8Array(names.length);
  states.set(known.states);
  // A track holds the cases of several suites, and a job of one says nothing of the others'.
  const [sample = ''] = seen.states.keys();
  const isOwn = (name: string): boolean => familyOf(name) === familyOf(sample);
  const formerNumbers = renamesOf(known, seen, (name) => isOwn(name) && !isGraphName(name));
  const own = [...names.entries()].filter(([, name]) => isOwn(name));
  const transitions: CaseTransition[] = [];
  const notRun: number[] = [];
  for (const [caseNumber, name] of own) {
    const formerNumber = formerNumbers.get(name) ?? null;
    const before = stateAt(known.states, formerNumber ?? caseNumber);
    const observed = seen.states.get(name) ?? unlisted(before, seen);
    const now = observed === 'not-run' && before !== 'absent' ? before : observed;
    states[caseNumber] = CASE_STATES.indexOf(now);
    if (observed === 'not-run') notRun.push(caseNumber);
    const transition = { caseNumber, before, now, formerNumber };
    if (isWorthRecording(transition, observed)) transitions.push(transition);
  }
  const present = known.names.filter((_, number) => stateAt(known.states, number) !== 'absent');
  const isFirstNight = present.length > 0 ? !present.some(isOwn) : known.states.length === 0;
  const failing = own.filter(([number]) => isFailing(stateAt(states, number))).length;
  const recorded = isFirstNight ? firstNightTransitions(transitions) : transitions;
  return { names, states, transitions: recorded, notRun: pack(notRun), failing };
}

function familyOf(name: string): string {
  if (isModelCase(name)) return 'model';
  return isGraphName(name) ? 'graph' : 'listed';
}

/** With no night before, no case is new: its past is unknown. */
function firstNightTransitions(transitions: CaseTransition[]): CaseTransition[] {
  return transitions
    .filter(({ now }) => wentWrong(now))
    .map((transition) => ({ ...transition, before: 'not-run' }));
}

function isWorthRecording(
  { before, now, formerNumber }: CaseTransition,
  observed: CaseState,
): boolean {
  return now !== before || formerNumber !== null || observed === 'flaky';
}

function unlisted(before: CaseState, { complete }: ObservedCases): CaseState {
  return complete || before === 'absent' ? 'absent' : 'not-run';
}

/** The former number of each case that a new or dropped parameter has renamed. */
function renamesOf(
  known: TrackCases,
  seen: ObservedCases,
  mayBeRenamed: (name: string) => boolean,
): Map<string, number> {
  const numbers = new Map<string, number>();
  for (const [number, name] of known.names.entries()) {
    if (stateAt(known.states, number) !== 'absent' && mayBeRenamed(name)) numbers.set(name, number);
  }
  const renames = new Map<string, number>();
  for (const [name, former] of findCounterparts([...seen.states.keys()], [...numbers.keys()])) {
    const number = numbers.get(former);
    if (former !== name && number !== undefined) renames.set(name, number);
  }
  return renames;
}
