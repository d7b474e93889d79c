import { holds } from '../cases/packing.ts';
import { type CaseState, isFailing, isSupported } from '../protocol/case-states.ts';
import type { CaseTransition } from './case-transitions.ts';

export interface StoredTransition extends CaseTransition {
  pointId: number;
  /** The last point before it that ran the case. */
  earlierId: number | null;
}

/** One case's history on one track: its present state, and the transitions before it. */
export interface CaseTimeline {
  caseNumber: number;
  state: CaseState;
  /** Newest first, under each name that it has had. */
  transitions: StoredTransition[];
}

/** `transitions` are a track's, and may be of other cases too. */
export function caseTimelineOf(
  caseNumber: number,
  state: CaseState,
  transitions: StoredTransition[],
): CaseTimeline {
  const own: StoredTransition[] = [];
  let number = caseNumber;
  for (const transition of transitions.toSorted((a, b) => b.pointId - a.pointId)) {
    if (transition.caseNumber !== number || transition.pointId === own.at(-1)?.pointId) continue;
    own.push(transition);
    number = transition.formerNumber ?? number;
  }
  return { caseNumber, state, transitions: own };
}

/** How the case stood at one of the track's points, which left the cases in `notRun` out. */
export function stateOn(timeline: CaseTimeline, point: { id: number; notRun: string }): CaseState {
  const later = timeline.transitions.findLast(({ pointId }) => pointId > point.id);
  const number = later ? (later.formerNumber ?? later.caseNumber) : timeline.caseNumber;
  return holds(point.notRun, number) ? 'not-run' : (later?.before ?? timeline.state);
}

/** The points between which the case began to fail. Null if it passes, or always failed. */
export function onsetOf(
  timeline: CaseTimeline,
): { firstBad: number; lastGood: number | null } | null {
  const isBad = (state: CaseState): boolean =>
    timeline.state === 'unsupported' ? state === 'unsupported' : isFailing(state);
  if (!isBad(timeline.state)) return null;
  const onset = timeline.transitions.find(({ before }) => !isBad(before));
  if (!onset || (timeline.state === 'unsupported' && !isSupported(onset.before))) return null;
  const passed = onset.before === 'passed' || onset.before === 'flaky';
  return { firstBad: onset.pointId, lastGood: passed ? onset.earlierId : null };
}

/** Of the nights on which the case ran, the share on which it was flaky. */
export function flakeRate(states: (CaseState | null)[]): number | null {
  const computed = states.filter((state) => state !== null && isSupported(state));
  if (computed.length === 0) return null;
  return computed.filter((state) => state === 'flaky').length / computed.length;
}
