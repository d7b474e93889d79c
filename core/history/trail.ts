import { holds } from '../cases/packing.ts';
import { type CaseState, isFailing, isSupported } from '../protocol/case-states.ts';
import type { Turn } from './turns.ts';

export interface StoredTurn extends Turn {
  pointId: number;
  /** The last point before it that ran the case. */
  earlierId: number | null;
}

/** One case's past on one track, read backwards from how it stands. */
export interface Trail {
  caseNumber: number;
  state: CaseState;
  /** Newest first, under each name that it has had. */
  turns: StoredTurn[];
}

/** `turns` are a track's, and may be of other cases too. */
export function trailOf(caseNumber: number, state: CaseState, turns: StoredTurn[]): Trail {
  const own: StoredTurn[] = [];
  let number = caseNumber;
  for (const turn of turns.toSorted((a, b) => b.pointId - a.pointId)) {
    if (turn.caseNumber !== number || turn.pointId === own.at(-1)?.pointId) continue;
    own.push(turn);
    number = turn.formerNumber ?? number;
  }
  return { caseNumber, state, turns: own };
}

/** How the case stood at one of the track's points, which left the cases in `notRun` out. */
export function stateOn(trail: Trail, point: { id: number; notRun: string }): CaseState {
  const later = trail.turns.findLast(({ pointId }) => pointId > point.id);
  const number = later ? (later.formerNumber ?? later.caseNumber) : trail.caseNumber;
  return holds(point.notRun, number) ? 'not-run' : (later?.before ?? trail.state);
}

/** The points between which its present trouble began. Null if it has none, or always had it. */
export function onsetOf(trail: Trail): { firstBad: number; lastGood: number | null } | null {
  const isBad = (state: CaseState): boolean =>
    trail.state === 'unsupported' ? state === 'unsupported' : isFailing(state);
  if (!isBad(trail.state)) return null;
  const onset = trail.turns.find(({ before }) => !isBad(before));
  if (!onset || (trail.state === 'unsupported' && !isSupported(onset.before))) return null;
  const passed = onset.before === 'passed' || onset.before === 'flaky';
  return { firstBad: onset.pointId, lastGood: passed ? onset.earlierId : null };
}

/** The share of the nights on which it computed that it flaked on. */
export function flakeRate(states: (CaseState | null)[]): number | null {
  const computed = states.filter((state) => state !== null && isSupported(state));
  if (computed.length === 0) return null;
  return computed.filter((state) => state === 'flaky').length / computed.length;
}
