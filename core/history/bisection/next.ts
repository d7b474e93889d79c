import { opOf } from '../../cases/case.ts';
import { groupBy } from '../../groups.ts';
import type { Graph } from './graph.ts';
import type { Quest, Wish } from './quest.ts';
import { type Answer, isWish, type Progress, search } from './search.ts';
import type { Complaint, Trial, Tried } from './trial.ts';

export interface Question extends Pick<Quest, 'suspects'> {
  graph: Graph;
  good: string;
  bad: string;
  complaints: Complaint[];
}

export type Next = { trial: Trial } | { answers: Map<Complaint, Answer[]> };

export const MAX_TRIALS = 100;
/** After this many in a row that the lab let down, the device is taken to be gone. */
const MAX_FAULTS = 2;

/** While searching, this many cases stand for their op. All of them run to check and to confirm. */
const WITNESSES = { failure: 4, slowdown: 1 };

interface Asker {
  complaint: Complaint;
  wish: Wish;
}

/**
 * A bisection's next trial, or its answers. Each complaint has a search of its own and they share
 * trials, so cases that turn out to have different culprits simply part ways.
 */
export function nextOf(question: Question, trials: Tried[]): Next {
  const answers = new Map<Complaint, Answer[]>();
  const askers: Asker[] = [];
  for (const [complaint, progress] of progressOfEach(question, trials)) {
    if (isWish(progress)) askers.push({ complaint, wish: progress });
    else answers.set(complaint, progress);
  }
  const inTurn = askers.toSorted(
    ({ wish: a }, { wish: b }) =>
      Number(b.purpose === 'check') - Number(a.purpose === 'check') ||
      a.window.length - b.window.length,
  );
  const [first] = inTurn;
  return first ? { trial: trialFor(first.wish, inTurn) } : { answers };
}

function progressOfEach(question: Question, trials: Tried[]): [Complaint, Progress][] {
  const { graph, good, bad, suspects } = question;
  const unbuilt = new Set(trials.flatMap((trial) => trial.unbuilt));
  const faults = trials.length - 1 - trials.findLastIndex(({ fault }) => fault === null);
  const exhausted = trials.length >= MAX_TRIALS || faults >= MAX_FAULTS;
  // The thousands of cases of a broken op have mostly been through the same.
  const known = new Map<string, Progress>();
  return question.complaints.map((complaint) => {
    const { kind, name, size } = complaint;
    const seen = trials.flatMap(({ base, head, readings }) => {
      const reading = readings[name];
      return reading ? [{ base, head, ...reading }] : [];
    });
    const key = JSON.stringify([kind, opOf(name), size, seen]);
    const quest = { complaint, graph, seen, unbuilt, suspects, exhausted };
    const progress = known.get(key) ?? search(quest, good, bad);
    known.set(key, progress);
    return [complaint, progress];
  });
}

function trialFor(lead: Wish, askers: Asker[]): Trial {
  const { purpose, base, head } = lead;
  const interested = askers.filter(({ wish }) => serves(lead, wish));
  const taken = purpose === 'search' ? witnessesAmong(interested) : interested;
  const repeats = taken.reduce((most, { wish }) => Math.max(most, wish.repeats), 1);
  return { purpose, base, head, names: taken.map(({ complaint }) => complaint.name), repeats };
}

function serves(lead: Wish, wish: Wish): boolean {
  // A steady failure, perhaps a hang, is not to be waited out a hundred times.
  if (lead.repeats > 1 !== wish.repeats > 1) return false;
  if (lead.base === wish.base && lead.head === wish.head) return true;
  if (lead.purpose === 'check' || wish.purpose !== 'search') return false;
  if (lead.purpose === 'confirm')
    return [lead.base, lead.head].every((id) => wish.window.includes(id));
  return lead.base === wish.base && wish.window.slice(1, -1).includes(lead.head);
}

function witnessesAmong(askers: Asker[]): Asker[] {
  const families = groupBy(askers, ({ complaint: { kind, name } }) => `${kind} ${opOf(name)}`);
  return [...families.values()].flatMap((family) =>
    family.slice(0, WITNESSES[family[0].complaint.kind === 'slowdown' ? 'slowdown' : 'failure']),
  );
}
