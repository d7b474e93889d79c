import { USUAL_TARGET } from '../../statistics/screening.ts';
import { chooseCommit, fixCandidatesOf, relevanceOf } from './commit-choice.ts';
import {
  type BisectState,
  forSoughtFailure,
  MAX_TRIES,
  markCommits,
  requestTrial,
  samplesBetween,
  type TrialRequest,
  type TrialSample,
} from './state.ts';

export type BisectAnswer =
  | { kind: 'commit'; id: string }
  /** `skipped` was confirmed as a whole, and the commits inside it can't be tried. */
  | { kind: 'range'; good: string; bad: string; why: 'skipped' | 'unconfirmed' | 'stopped' }
  | { kind: 'none'; why: 'good-fails' | 'good-unbuilt' | 'bad-passes' | 'unclear' };

/** The next trial that a search needs, or its causes. */
export type BisectProgress = TrialRequest | BisectAnswer[];

type Stretch = [from: string, to: string];

export const needsTrial = (progress: BisectProgress): progress is TrialRequest =>
  !Array.isArray(progress);

/** Replays one symptom's trials between two commits, and gives the next trial or the causes. */
export function search(
  state: BisectState,
  good: string,
  bad: string,
  tries = MAX_TRIES,
): BisectProgress {
  const line = state.graph.line(good, bad);
  const proof = samplesBetween(state, good, bad).find(isWorse);
  if (!proof || good === bad) return check(state, { base: good, head: bad, window: line }, tries);
  return narrow({ ...state, symptom: { ...state.symptom, size: proof.size } }, line, proof);
}

function isWorse({ sign }: TrialSample): boolean {
  return sign === 'worse';
}

/** Runs both ends as the device is today. If the good one goes wrong too, no commit is to blame. */
function check(
  state: BisectState,
  ends: Omit<TrialRequest, 'purpose' | 'repeats'>,
  tries: number,
): BisectProgress {
  const { base, head } = ends;
  const { kind } = state.symptom;
  const signs = samplesBetween(state, base, head).map(({ sign }) => sign);
  if (state.unbuilt.has(base)) return [{ kind: 'none', why: 'good-unbuilt' }];
  const goodFailed = base === head && kind !== 'slowdown' && signs.includes('worse');
  if (goodFailed || signs.includes('base-too')) return [{ kind: 'none', why: 'good-fails' }];
  // A failure's first try runs it once, and one pass may be luck.
  const passes = signs.filter((sign) => sign === 'fine').length;
  if (passes > (kind === 'failure' ? 1 : 0)) return [{ kind: 'none', why: 'bad-passes' }];
  return (
    requestTrial(state, { ...ends, purpose: 'check' }, tries) ?? [{ kind: 'none', why: 'unclear' }]
  );
}

function narrow(state: BisectState, line: string[], sought: TrialSample): BisectProgress {
  const relevant = { ...state, seen: state.seen.map((trial) => forSoughtFailure(sought, trial)) };
  const places = new Map(line.map((id, place) => [id, place]));
  const culprit = relevant.seen.find(
    (it) => isWorse(it) && places.get(it.head) === (places.get(it.base) ?? Number.NaN) + 1,
  );
  if (culprit) {
    return (
      searchAfterFix(state, line, culprit) ?? followUp(state, line, culprit, blame(state, culprit))
    );
  }

  const marks = markCommits(line, relevant);
  const firstBad = line.findIndex((id) => ['proven', 'bad'].includes(marks.get(id) ?? ''));
  const lastGood = line.slice(0, firstBad).findLastIndex((id) => marks.get(id) === 'good');
  const window = line.slice(Math.max(lastGood, 0), firstBad + 1);
  const [good = '', base = '', head = ''] = [line[0], window[0], window.at(-1)];
  const candidate = chooseCommit(
    window.slice(1).map((id) => ({
      id,
      weight: relevanceOf(state.graph.get(id).files, state.symptom.name),
      skipped: marks.get(id) === 'skipped',
    })),
  );
  const proof = samplesBetween(relevant, base, head).find(isWorse);
  if (proof && !candidate) {
    return followUp(state, line, proof, [{ kind: 'range', good: base, bad: head, why: 'skipped' }]);
  }
  const request = candidate
    ? (trySuspect(state, window) ??
      requestTrial(state, { purpose: 'search', base: good, head: candidate, window }))
    : requestTrial(state, { purpose: 'confirm', base, head, window });
  if (request) return request;

  // Only confirmed results narrow the range. A gradual slowdown may go on to the last commit.
  const isProven = (id: string): boolean => marks.get(id) === 'proven';
  const bad = state.symptom.kind === 'slowdown' ? line.at(-1) : line.find(isProven);
  return [
    { kind: 'range', good, bad: bad ?? head, why: state.exhausted ? 'stopped' : 'unconfirmed' },
  ];
}

/** One cause often shows on many targets. After the first, each then needs a single trial. */
function trySuspect(state: BisectState, window: string[]): TrialRequest | null {
  const requests = state.suspects.flatMap((head) => {
    const base = window[window.indexOf(head) - 1];
    return (base && requestTrial(state, { purpose: 'confirm', base, head, window }, 1)) || [];
  });
  return requests[0] ?? null;
}

/** If a later commit fixed the culprit, searches on from that fix. Null if none did. */
function searchAfterFix(
  state: BisectState,
  line: string[],
  { base, head }: TrialSample,
): BisectProgress | null {
  for (const fix of fixCandidatesOf(state.graph, line, head)) {
    const request = requestTrial(state, { purpose: 'check', base, head: fix, window: line }, 1);
    if (request) return request;
    if (!samplesBetween(state, base, fix).some(({ sign }) => sign === 'fine')) continue;
    const [good = '', bad = ''] = [line[0], line.at(-1)];
    const earlier: Stretch[] = state.symptom.kind === 'slowdown' ? [[good, base]] : [];
    const found = causesIn(state, [...earlier, [fix, bad]], MAX_TRIES);
    if (needsTrial(found) || found.length > 0) return found;
    return [{ kind: 'range', good, bad, why: state.exhausted ? 'stopped' : 'unconfirmed' }];
  }
  return null;
}

/** A merge is to blame itself only if the branch that it brought in was sound. */
function blame(state: BisectState, { base, head }: TrialSample): BisectProgress {
  for (const { fork, tip } of state.graph.branchesOf(head, base)) {
    const within = search(state, fork, tip);
    if (needsTrial(within) || within.some(isCause)) return within;
  }
  return [{ kind: 'commit', id: head }];
}

function isCause({ kind }: BisectAnswer): boolean {
  return kind !== 'none';
}

/** Also searches the commits that may hold a second cause. */
function followUp(
  state: BisectState,
  line: string[],
  proof: TrialSample,
  found: BisectProgress,
): BisectProgress {
  if (needsTrial(found)) return found;
  const more = causesIn(state, unexplained(state, line, proof), 1);
  return needsTrial(more) ? more : [...found, ...more];
}

/** Slowdowns add up, and a crash may hide a result that had gone wrong before it. */
function unexplained({ symptom }: BisectState, line: string[], proof: TrialSample): Stretch[] {
  const before: Stretch = [line[0] ?? '', proof.base];
  const after: Stretch = [proof.head, line.at(-1) ?? ''];
  if (symptom.kind !== 'slowdown') return proof.fatal ? [before] : [];
  return Math.log(symptom.size / proof.size) < USUAL_TARGET ? [] : [before, after];
}

function causesIn(state: BisectState, stretches: Stretch[], tries: number): BisectProgress {
  const answers: BisectAnswer[] = [];
  for (const [from, to] of stretches.filter(([from, to]) => from !== to)) {
    const found = search(state, from, to, tries);
    if (needsTrial(found)) return found;
    answers.push(...found.filter(isCause));
  }
  return answers;
}
