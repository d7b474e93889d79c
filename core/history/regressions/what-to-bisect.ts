import { groupBy } from '../../group-by.ts';
import type { Difference } from '../../protocol/blame.ts';
import type { JobResult } from '../../protocol/result.ts';
import { differencesBetween } from '../../reproduction/environment-diff.ts';
import type { MeasuredSymptom } from '../bisection/trial.ts';
import type { NightlyDiff, TrackNight, WorseCase } from '../nightly-diff.ts';
import {
  type BisectGoal,
  BROKEN_BUILD,
  crashesOutsideCases,
  isBlamed,
  needNeighbours,
  slowdownOf,
  symptomOfCase,
  worstSlowdowns,
} from './symptoms.ts';

/** One night's job, and what history made of it. */
export interface NightJobReport {
  news: NightlyDiff;
  result: JobResult;
  /** The commit that the job compared with. */
  base: string;
  /** What is already tracked on its target and lineage. */
  tracked: Pick<MeasuredSymptom, 'kind' | 'name'>[];
}

/** Symptoms that one bisection can search for together. */
export interface BisectProposal extends Omit<BisectGoal, 'dropped'> {
  good: string;
  /** The names of the symptoms that the night's job has already confirmed. */
  confirmed: string[];
}

interface DatedSymptom {
  symptom: MeasuredSymptom;
  good: string;
  /** The night on which it was last seen good. */
  since: TrackNight | null;
  confirmed: boolean;
}

export function differencesSince(night: TrackNight | null, { tonight }: NightlyDiff): Difference[] {
  const differences = night ? differencesBetween(night.environment, tonight.environment) : [];
  return differences
    .map(({ key, recorded, here }) => ({ key, before: recorded, now: here }))
    .sort((a, b) => (a.key < b.key ? -1 : 1));
}

/** The bisections that a night's job calls for. */
export function proposeBisections(report: NightJobReport): BisectProposal[] {
  const { news: diff, result, base } = report;
  const dated = [jobSymptoms, caseSymptoms, olderSymptoms, timingSymptoms].flatMap((find) =>
    find(report),
  );
  const groups = groupBy(dated, ({ symptom: { kind, name }, good, since }) =>
    [name === '' && kind, good, since?.jobId].join(),
  );
  return [...groups.values()].map((group) => {
    const [{ good, since }] = group;
    const symptoms = group.map(({ symptom }) => symptom);
    return {
      good,
      complaints: symptoms,
      confirmed: group.filter((it) => it.confirmed).map(({ symptom }) => symptom.name),
      neighbours: needNeighbours(result, symptoms),
      differences: differencesSince(since, diff),
      behindReference: good === base ? [] : confirmedSlower(result),
    };
  });
}

function jobSymptoms({ news: diff, result, base, tracked }: NightJobReport): DatedSymptom[] {
  const since = diff.previous;
  if (diff.build?.now === 'broken') {
    return [{ symptom: BROKEN_BUILD, good: since?.commit ?? base, since, confirmed: true }];
  }
  if (tracked.some(({ kind, name }) => kind === 'failure' && name === '')) return [];
  const crashes = crashesOutsideCases(result, isBlamed);
  return crashes.map((symptom) => ({ symptom, good: base, since, confirmed: true }));
}

function caseSymptoms({ news: diff, base, tracked }: NightJobReport): DatedSymptom[] {
  const failing = new Set(tracked.filter((it) => it.kind !== 'lost-support').map((it) => it.name));
  return diff.worse.flatMap((worse): DatedSymptom[] => {
    const { name, before, now, change } = worse;
    // An intermittent failure is reported as worse each time that it returns.
    if (failing.has(name) && now !== 'unsupported' && before !== 'failed') return [];
    const since = diff.landmarks[worse.lastGood ?? ''] ?? null;
    const symptom = symptomOfCase(name, worse.head);
    if (isBlamed(change)) return [{ symptom, good: base, since, confirmed: true }];
    if (!since?.commit || isMereFlake(worse, differencesSince(since, diff))) return [];
    const confirmed = now !== 'flaky' && change !== 'unconfirmed';
    return [{ symptom, good: since.commit, since, confirmed }];
  });
}

/** A job with an old base also blames cases that history already knew to be failing. */
function olderSymptoms({ news: diff, result, base, tracked }: NightJobReport): DatedSymptom[] {
  const known = new Set([...tracked, ...diff.worse].map(({ name }) => name));
  return result.changes.flatMap(({ name, change, head }) =>
    head && isBlamed(change) && !known.has(name)
      ? [{ symptom: symptomOfCase(name, head), good: base, since: null, confirmed: true }]
      : [],
  );
}

/** Flakes are only counted. Bisecting each would cost hundreds of runs, mostly for old ones. */
function isMereFlake({ now, head, flakedLately }: WorseCase, differences: Difference[]): boolean {
  return now === 'flaky' && (flakedLately || head.failures < 2 || differences.length === 0);
}

function timingSymptoms({ news: diff, result, base }: NightJobReport): DatedSymptom[] {
  const slower = confirmedSlower(result);
  return worstSlowdowns(diff.slower).map((proposal) => {
    const since = diff.landmarks[proposal.lastGood ?? ''] ?? null;
    const good = since?.commit ?? base;
    const confirmed = good === base && slower.includes(proposal.name);
    return { symptom: slowdownOf(proposal), good, since, confirmed };
  });
}

function confirmedSlower({ timings }: JobResult): string[] {
  return timings.filter(({ result }) => result === 'slower').map(({ name }) => name);
}
