import { groupBy } from '../../groups.ts';
import type { Difference } from '../../protocol/blame.ts';
import type { JobResult } from '../../protocol/result.ts';
import { differencesBetween } from '../../reproduction/differences.ts';
import type { Complaint } from '../bisection/trial.ts';
import type { Landmark, News, WorseCase } from '../news.ts';
import {
  BROKEN_BUILD,
  complaintOf,
  deathsOf,
  isBlamed,
  needNeighbours,
  slowdownOf,
  worstSlowdowns,
} from './complaints.ts';
import type { Inquiry } from './inquiry.ts';

/** One night's job, and what history made of it. */
export interface NightReport {
  news: News;
  result: JobResult;
  /** The commit that the job compared with. */
  base: string;
  /** What is already tracked on its target and lineage. */
  tracked: Pick<Complaint, 'kind' | 'name'>[];
}

/** Complaints that one bisection can follow up together. */
export interface Lead extends Omit<Inquiry, 'dropped'> {
  good: string;
  /** Those that need no trial to be believed. */
  confirmed: string[];
}

interface Clue {
  complaint: Complaint;
  good: string;
  /** The night on which it was last seen good. */
  since: Landmark | null;
  confirmed: boolean;
}

export function differencesSince(night: Landmark | null, { tonight }: News): Difference[] {
  const differences = night ? differencesBetween(night.environment, tonight.environment) : [];
  return differences
    .map(({ key, recorded, here }) => ({ key, before: recorded, now: here }))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
}

/** All that a night's job gives reason to bisect. */
export function leadsOf(report: NightReport): Lead[] {
  const { news, result, base } = report;
  const clues = [jobClues, caseClues, olderClues, timingClues].flatMap((find) => find(report));
  const groups = groupBy(clues, ({ complaint: { kind, name }, good, since }) =>
    [name === '' && kind, good, since?.jobId].join(),
  );
  return [...groups.values()].map((group) => {
    const [{ good, since }] = group;
    const complaints = group.map(({ complaint }) => complaint);
    return {
      good,
      complaints,
      confirmed: group.filter((it) => it.confirmed).map(({ complaint }) => complaint.name),
      neighbours: needNeighbours(result, complaints),
      differences: differencesSince(since, news),
      behindReference: good === base ? [] : confirmedSlower(result),
    };
  });
}

function jobClues({ news, result, base, tracked }: NightReport): Clue[] {
  const since = news.previous;
  if (news.build?.now === 'broken') {
    return [{ complaint: BROKEN_BUILD, good: since?.commit ?? base, since, confirmed: true }];
  }
  if (tracked.some(({ kind, name }) => kind === 'failure' && name === '')) return [];
  const deaths = deathsOf(result, isBlamed);
  return deaths.map((complaint) => ({ complaint, good: base, since, confirmed: true }));
}

function caseClues({ news, base, tracked }: NightReport): Clue[] {
  const failing = new Set(tracked.filter((it) => it.kind !== 'lost-support').map((it) => it.name));
  return news.worse.flatMap((worse): Clue[] => {
    const { name, before, now, change } = worse;
    // A failure that comes and goes is news each time it comes.
    if (failing.has(name) && now !== 'unsupported' && before !== 'failed') return [];
    const since = news.landmarks[worse.lastGood ?? ''] ?? null;
    const complaint = complaintOf(name, worse.head);
    if (isBlamed(change)) return [{ complaint, good: base, since, confirmed: true }];
    if (!since?.commit || isMereFlake(worse, differencesSince(since, news))) return [];
    const confirmed = now !== 'flaky' && change !== 'unconfirmed';
    return [{ complaint, good: since.commit, since, confirmed }];
  });
}

/** Against a base from before its first bad night, a job blames what is no news to history. */
function olderClues({ news, result, base, tracked }: NightReport): Clue[] {
  const known = new Set([...tracked, ...news.worse].map(({ name }) => name));
  return result.changes.flatMap(({ name, change, head }) =>
    head && isBlamed(change) && !known.has(name)
      ? [{ complaint: complaintOf(name, head), good: base, since: null, confirmed: true }]
      : [],
  );
}

/** History counts these. To chase each would cost hundreds of runs, and mostly find an old one. */
function isMereFlake({ now, head, flakedLately }: WorseCase, differences: Difference[]): boolean {
  return now === 'flaky' && (flakedLately || head.failures < 2 || differences.length === 0);
}

function timingClues({ news, result, base }: NightReport): Clue[] {
  const slower = confirmedSlower(result);
  return worstSlowdowns(news.slower).map((proposal) => {
    const since = news.landmarks[proposal.lastGood ?? ''] ?? null;
    const good = since?.commit ?? base;
    const confirmed = good === base && slower.includes(proposal.name);
    return { complaint: slowdownOf(proposal), good, since, confirmed };
  });
}

function confirmedSlower({ timings }: JobResult): string[] {
  return timings.filter(({ result }) => result === 'slower').map(({ name }) => name);
}
