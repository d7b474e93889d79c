import { opOf } from '../../cases/case.ts';
import { groupBy } from '../../group-by.ts';
import type { CommitGraph } from './commit-graph.ts';
import { type BisectAnswer, type BisectProgress, needsTrial, search } from './search.ts';
import type { BisectState, TrialRequest } from './state.ts';
import type { BisectTrial, FinishedTrial, MeasuredSymptom } from './trial.ts';

export interface BisectInput extends Pick<BisectState, 'suspects'> {
  graph: CommitGraph;
  good: string;
  bad: string;
  complaints: MeasuredSymptom[];
}

export type BisectDecision =
  { trial: BisectTrial } | { answers: Map<MeasuredSymptom, BisectAnswer[]> };

export const MAX_TRIALS = 100;
/** After this many lab faults in a row, the device is assumed to be gone. */
const MAX_FAULTS = 2;

/** A search runs only this many cases of each op. A check or a confirmation runs all. */
const SAMPLE_CASES = { failure: 4, slowdown: 1 };

interface Requester {
  symptom: MeasuredSymptom;
  request: TrialRequest;
}

/**
 * A bisection's next trial, or its answers. Each symptom has its own search, and the searches share
 * trials. So cases with different culprits get different answers.
 */
export function nextBisectStep(input: BisectInput, trials: FinishedTrial[]): BisectDecision {
  const answers = new Map<MeasuredSymptom, BisectAnswer[]>();
  const requesters: Requester[] = [];
  for (const [symptom, progress] of progressOfEach(input, trials)) {
    if (needsTrial(progress)) requesters.push({ symptom, request: progress });
    else answers.set(symptom, progress);
  }
  const byUrgency = requesters.toSorted(
    ({ request: a }, { request: b }) =>
      Number(b.purpose === 'check') - Number(a.purpose === 'check') ||
      a.window.length - b.window.length,
  );
  const [first] = byUrgency;
  return first ? { trial: trialFor(first.request, byUrgency) } : { answers };
}

function progressOfEach(
  input: BisectInput,
  trials: FinishedTrial[],
): [MeasuredSymptom, BisectProgress][] {
  const { graph, good, bad, suspects } = input;
  const unbuilt = new Set(trials.flatMap((trial) => trial.unbuilt));
  const faults = trials.length - 1 - trials.findLastIndex(({ fault }) => fault === null);
  const exhausted = trials.length >= MAX_TRIALS || faults >= MAX_FAULTS;
  // Most of a broken op's thousands of cases have equal results, so one search serves them.
  const known = new Map<string, BisectProgress>();
  return input.complaints.map((symptom) => {
    const { kind, name, size } = symptom;
    const seen = trials.flatMap(({ base, head, readings }) => {
      const reading = readings[name];
      return reading ? [{ base, head, ...reading }] : [];
    });
    const key = JSON.stringify([kind, opOf(name), size, seen]);
    const state = { symptom, graph, seen, unbuilt, suspects, exhausted };
    const progress = known.get(key) ?? search(state, good, bad);
    known.set(key, progress);
    return [symptom, progress];
  });
}

function trialFor(first: TrialRequest, requesters: Requester[]): BisectTrial {
  const { purpose, base, head } = first;
  const interested = requesters.filter(({ request }) => serves(first, request));
  const taken = purpose === 'search' ? sampleAmong(interested) : interested;
  const repeats = taken.reduce((most, { request }) => Math.max(most, request.repeats), 1);
  return { purpose, base, head, names: taken.map(({ symptom }) => symptom.name), repeats };
}

function serves(first: TrialRequest, request: TrialRequest): boolean {
  // Keep steady failures out of repeated trials: a hang would time out on every repeat.
  if (first.repeats > 1 !== request.repeats > 1) return false;
  if (first.base === request.base && first.head === request.head) return true;
  if (first.purpose === 'check' || request.purpose !== 'search') return false;
  if (first.purpose === 'confirm')
    return [first.base, first.head].every((id) => request.window.includes(id));
  return first.base === request.base && request.window.slice(1, -1).includes(first.head);
}

function sampleAmong(requesters: Requester[]): Requester[] {
  const families = groupBy(requesters, ({ symptom: { kind, name } }) => `${kind} ${opOf(name)}`);
  return [...families.values()].flatMap((family) =>
    family.slice(0, SAMPLE_CASES[family[0].symptom.kind === 'slowdown' ? 'slowdown' : 'failure']),
  );
}
