import * as z from 'zod';
import { isFailure } from '../cases/outcome.ts';
import type { SideRecord } from './result.ts';

/**
 * How a case stood on a night: its outcome, `flaky` if it went wrong only now and then, or `absent`
 * if the build has no such case. A state is stored as its place in this list, so only append.
 */
export const CASE_STATES = [
  'absent',
  'not-run',
  'unsupported',
  'passed',
  'flaky',
  'failed',
  'hung',
  'crashed',
] as const;
export const caseStateSchema = z.enum(CASE_STATES);
export type CaseState = z.infer<typeof caseStateSchema>;

export function isFailing(state: CaseState): boolean {
  return state === 'failed' || state === 'hung' || state === 'crashed';
}

export function isSupported(state: CaseState): boolean {
  return state === 'passed' || state === 'flaky' || isFailing(state);
}

export function wentWrong(state: CaseState): boolean {
  return isFailing(state) || state === 'flaky' || state === 'unsupported';
}

/** A failure that shows in fewer runs than this is a flake. */
const USUAL = 0.8;

export function stateOf({ outcome, failures, runs }: SideRecord): CaseState {
  return isFailure(outcome) && failures < USUAL * runs ? 'flaky' : outcome;
}

/** The state of the case with this number, among states that are stored a byte each. */
export function stateAt(states: Uint8Array, number: number): CaseState {
  return CASE_STATES[states[number] ?? 0] ?? 'absent';
}
