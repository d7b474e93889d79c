import { USUAL_TARGET } from '../../statistics/screen.ts';
import { chooseCommit } from './choice.ts';
import { mendersOf } from './menders.ts';
import { MAX_TRIES, type Quest, type Seen, seenBetween, type Wish, wishFor } from './quest.ts';
import { relevanceOf } from './relevance.ts';
import { bearingOn, standingsOn } from './standings.ts';

export type Answer =
  | { kind: 'commit'; id: string }
  /** `skipped` was confirmed as a whole, and the commits inside it can't be tried. */
  | { kind: 'range'; good: string; bad: string; why: 'skipped' | 'unconfirmed' | 'stopped' }
  | { kind: 'none'; why: 'good-fails' | 'good-unbuilt' | 'bad-passes' | 'unclear' };

/** The next trial that a search needs, or its causes. */
export type Progress = Wish | Answer[];

type Stretch = [from: string, to: string];

export const isWish = (progress: Progress): progress is Wish => !Array.isArray(progress);

/** Replays one complaint's trials, and says how the search between two commits stands. */
export function search(quest: Quest, good: string, bad: string, tries = MAX_TRIES): Progress {
  const line = quest.graph.line(good, bad);
  const proof = seenBetween(quest, good, bad).find(isWorse);
  if (!proof || good === bad) return check(quest, { base: good, head: bad, window: line }, tries);
  return narrow({ ...quest, complaint: { ...quest.complaint, size: proof.size } }, line, proof);
}

function isWorse({ sign }: Seen): boolean {
  return sign === 'worse';
}

/** Runs both ends as the device is today. If the good one goes wrong too, no commit is to blame. */
function check(quest: Quest, ends: Omit<Wish, 'purpose' | 'repeats'>, tries: number): Progress {
  const { base, head } = ends;
  const { kind } = quest.complaint;
  const signs = seenBetween(quest, base, head).map(({ sign }) => sign);
  if (quest.unbuilt.has(base)) return [{ kind: 'none', why: 'good-unbuilt' }];
  const goodFailed = base === head && kind !== 'slowdown' && signs.includes('worse');
  if (goodFailed || signs.includes('base-too')) return [{ kind: 'none', why: 'good-fails' }];
  // A failure's first try runs it once, and one pass may be luck.
  const passes = signs.filter((sign) => sign === 'fine').length;
  if (passes > (kind === 'failure' ? 1 : 0)) return [{ kind: 'none', why: 'bad-passes' }];
  return wishFor(quest, { ...ends, purpose: 'check' }, tries) ?? [{ kind: 'none', why: 'unclear' }];
}

function narrow(quest: Quest, line: string[], sought: Seen): Progress {
  const bearing = { ...quest, seen: quest.seen.map((trial) => bearingOn(sought, trial)) };
  const places = new Map(line.map((id, place) => [id, place]));
  const guilty = bearing.seen.find(
    (it) => isWorse(it) && places.get(it.head) === (places.get(it.base) ?? Number.NaN) + 1,
  );
  if (guilty) {
    return pastMending(quest, line, guilty) ?? followUp(quest, line, guilty, blame(quest, guilty));
  }

  const standings = standingsOn(line, bearing);
  const firstBad = line.findIndex((id) => ['proven', 'bad'].includes(standings.get(id) ?? ''));
  const lastGood = line.slice(0, firstBad).findLastIndex((id) => standings.get(id) === 'good');
  const window = line.slice(Math.max(lastGood, 0), firstBad + 1);
  const [good = '', base = '', head = ''] = [line[0], window[0], window.at(-1)];
  const candidate = chooseCommit(
    window.slice(1).map((id) => ({
      id,
      weight: relevanceOf(quest.graph.get(id).files, quest.complaint.name),
      skipped: standings.get(id) === 'skipped',
    })),
  );
  const proof = seenBetween(bearing, base, head).find(isWorse);
  if (proof && !candidate) {
    return followUp(quest, line, proof, [{ kind: 'range', good: base, bad: head, why: 'skipped' }]);
  }
  const wish = candidate
    ? (trySuspect(quest, window) ??
      wishFor(quest, { purpose: 'search', base: good, head: candidate, window }))
    : wishFor(quest, { purpose: 'confirm', base, head, window });
  if (wish) return wish;

  // What was never confirmed narrows nothing, and creep goes on after the point where it shows.
  const isProven = (id: string): boolean => standings.get(id) === 'proven';
  const bad = quest.complaint.kind === 'slowdown' ? line.at(-1) : line.find(isProven);
  return [
    { kind: 'range', good, bad: bad ?? head, why: quest.exhausted ? 'stopped' : 'unconfirmed' },
  ];
}

/** One cause often shows on many targets. After the first, each then needs a single trial. */
function trySuspect(quest: Quest, window: string[]): Wish | null {
  const wishes = quest.suspects.flatMap((head) => {
    const base = window[window.indexOf(head) - 1];
    return (base && wishFor(quest, { purpose: 'confirm', base, head, window }, 1)) || [];
  });
  return wishes[0] ?? null;
}

/** A culprit whose harm was undone is not why the bad commit is bad. Null if none is seen to be. */
function pastMending(quest: Quest, line: string[], { base, head }: Seen): Progress | null {
  for (const mender of mendersOf(quest.graph, line, head)) {
    const wish = wishFor(quest, { purpose: 'check', base, head: mender, window: line }, 1);
    if (wish) return wish;
    if (!seenBetween(quest, base, mender).some(({ sign }) => sign === 'fine')) continue;
    const [good = '', bad = ''] = [line[0], line.at(-1)];
    const earlier: Stretch[] = quest.complaint.kind === 'slowdown' ? [[good, base]] : [];
    const found = causesIn(quest, [...earlier, [mender, bad]], MAX_TRIES);
    if (isWish(found) || found.length > 0) return found;
    return [{ kind: 'range', good, bad, why: quest.exhausted ? 'stopped' : 'unconfirmed' }];
  }
  return null;
}

/** A merge is to blame itself only if the branch that it brought in was sound. */
function blame(quest: Quest, { base, head }: Seen): Progress {
  for (const { fork, tip } of quest.graph.branchesOf(head, base)) {
    const within = search(quest, fork, tip);
    if (isWish(within) || within.some(isCause)) return within;
  }
  return [{ kind: 'commit', id: head }];
}

function isCause({ kind }: Answer): boolean {
  return kind !== 'none';
}

/** Adds the causes that the one which was found does not stand for. */
function followUp(quest: Quest, line: string[], proof: Seen, found: Progress): Progress {
  if (isWish(found)) return found;
  const more = causesIn(quest, unexplained(quest, line, proof), 1);
  return isWish(more) ? more : [...found, ...more];
}

/** Slowdowns add up, and a crash may hide a result that had gone wrong before it. */
function unexplained({ complaint }: Quest, line: string[], proof: Seen): Stretch[] {
  const before: Stretch = [line[0] ?? '', proof.base];
  const after: Stretch = [proof.head, line.at(-1) ?? ''];
  if (complaint.kind !== 'slowdown') return proof.fatal ? [before] : [];
  return Math.log(complaint.size / proof.size) < USUAL_TARGET ? [] : [before, after];
}

function causesIn(quest: Quest, stretches: Stretch[], tries: number): Progress {
  const answers: Answer[] = [];
  for (const [from, to] of stretches.filter(([from, to]) => from !== to)) {
    const found = search(quest, from, to, tries);
    if (isWish(found)) return found;
    answers.push(...found.filter(isCause));
  }
  return answers;
}
