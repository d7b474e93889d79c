import { USUAL_TARGET } from '../../statistics/screen.ts';
import { chooseCommit } from './choice.ts';
import { MAX_TRIES, type Quest, type Seen, seenBetween, type Wish, wishFor } from './quest.ts';
import { relevanceOf } from './relevance.ts';
import { standingsOn } from './standings.ts';

export type Answer =
  | { kind: 'commit'; id: string }
  /** `skipped` was confirmed as a whole, and the commits inside it can't be tried. */
  | { kind: 'range'; good: string; bad: string; why: 'skipped' | 'unconfirmed' | 'stopped' }
  | { kind: 'none'; why: 'good-fails' | 'good-unbuilt' | 'bad-passes' | 'unclear' };

/** The next trial that a search needs, or its causes. Only a slowdown can have several. */
export type Progress = Wish | Answer[];

export const isWish = (progress: Progress): progress is Wish => !Array.isArray(progress);

/** Replays one complaint's trials, and says how the search between two commits stands. */
export function search(quest: Quest, good: string, bad: string, tries = MAX_TRIES): Progress {
  const line = quest.graph.line(good, bad);
  const proof = seenBetween(quest, good, bad).find(isWorse);
  if (!proof || good === bad) return check(quest, { base: good, head: bad, window: line }, tries);
  return narrow({ ...quest, complaint: { ...quest.complaint, size: proof.size } }, line);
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

function narrow(quest: Quest, line: string[]): Progress {
  const places = new Map(line.map((id, place) => [id, place]));
  const guilty = quest.seen.find(
    (it) => isWorse(it) && places.get(it.head) === (places.get(it.base) ?? Number.NaN) + 1,
  );
  if (guilty) return followUp(quest, line, guilty, blame(quest, guilty));

  const standings = standingsOn(line, quest);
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
  const proof = seenBetween(quest, base, head).find(isWorse);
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

/** A merge is to blame itself only if the branch that it brought in was sound. */
function blame(quest: Quest, { base, head }: Seen): Progress {
  const isIntoTrunk = quest.graph.get(head).parents[0] === base;
  for (const { fork, tip } of isIntoTrunk ? quest.graph.branchesOf(head) : []) {
    const within = search(quest, fork, tip);
    if (isWish(within) || within.some(isCause)) return within;
  }
  return [{ kind: 'commit', id: head }];
}

function isCause({ kind }: Answer): boolean {
  return kind !== 'none';
}

/** Slowdowns add up. If the one that was found leaves some of the loss unexplained, there are more. */
function followUp(quest: Quest, line: string[], proof: Seen, found: Progress): Progress {
  const { kind, size } = quest.complaint;
  const isExplained = kind !== 'slowdown' || Math.log(size / proof.size) < USUAL_TARGET;
  if (isWish(found) || isExplained) return found;
  const answers = [...found];
  const rest = [
    [line[0], proof.base],
    [proof.head, line.at(-1)],
  ];
  for (const [from, to] of rest) {
    if (!from || !to || from === to) continue;
    const more = search(quest, from, to, 1);
    if (isWish(more)) return more;
    answers.push(...more.filter(isCause));
  }
  return answers;
}
