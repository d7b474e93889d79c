import { groupBy } from '../group-by.ts';
import { originOf } from '../planning/variants.ts';
import type { Health, NightHealth } from '../protocol/history.ts';
import type { SuiteKind } from '../protocol/job.ts';
import type { Regression } from '../protocol/regression.ts';
import {
  CONDITIONS,
  type Condition,
  type MissedNight,
  type TargetList,
  type TargetStatus,
} from '../protocol/repository.ts';
import { count, grouped } from '../text-format.ts';

function bySeverity(a: Condition, b: Condition): number {
  return CONDITIONS.indexOf(a) - CONDITIONS.indexOf(b);
}

type SuiteTrack = Health['tracks'][number];

/** One thing that is known of a target, and the page that tells more. */
interface StatusReason {
  status: Condition;
  why: string;
  href: string;
}

/** A target's condition on one kind of device: the worst that is known of it. */
export interface TargetCondition extends StatusReason {
  target: string;
  lineage: string;
  suites: SuiteTrack[];
  testedAt: string;
}

interface Sources extends Partial<Omit<TargetList, 'targets'>> {
  health: Health;
  unfixed: Regression[];
  /** These take in pushes to the default branch too. */
  latest: TargetStatus[];
}

/** The most unfixed regressions that the lab gives at once. */
export const MOST_UNFIXED = 200;

/** A target that no night has planned for this long has left the config. */
export const AWAY_DAYS = 8;

/** The worst come first. A target is healthy only if a night ran all of it and passed. */
export function targetConditionsOf(sources: Sources): TargetCondition[] {
  const { health, unfixed, latest, lapses = [], lastFullNightAt, configuredTargets } = sources;
  const lastNight = Date.parse(lastFullNightAt ?? health.nights.at(-1)?.at ?? '');
  const groups = groupBy(health.tracks, ({ target, lineage }) => `${target}\n${lineage}`);
  const nightly = [...groups.values()].map((suites): TargetCondition => {
    const [{ target, lineage }] = suites;
    const times = suites.map((suite) => suite.latest.at);
    const night = times.sort().at(-1) ?? '';
    const push = latest.find(({ name, trigger }) => name === target && trigger !== 'nightly');
    // A suite that the last full night did not run, as when its device has left, is out of date.
    const isCurrent = ({ latest: { at } }: SuiteTrack): boolean => at >= (lastFullNightAt ?? '');
    const hasResults = suites.some((track) => track.kind === 'correctness' && isCurrent(track));
    const ofNights = suites.flatMap((track) =>
      reasonsOfSuite(track, lapses, lastNight).flatMap((reason) => {
        if (reason.status !== 'healthy' || hasResults) return [reason];
        return isCurrent(track) ? [{ ...reason, ...ONLY_TIMED }] : [];
      }),
    );
    const isNewer = push !== undefined && push.at > night;
    const isOverruled = !isNewer && ofNights.every(({ status }) => status === 'healthy');
    const worst = worstOf([
      ...unfixed.flatMap((regression) => reasonsOfRegression(regression, target, lineage)),
      ...ofNights,
      ...(push && push.verdict !== 'pass' && !isOverruled ? [reasonOfRun(push)] : []),
    ]);
    const testedAt = isNewer ? push.at : night;
    return { ...worst, target, lineage, suites, testedAt };
  });
  const withoutHistory = latest
    .filter(({ name }) => !nightly.some(({ target }) => target === name))
    .map((run) => ({
      ...worstOf([
        reasonOfRun(run),
        ...lapses.filter(({ runId }) => runId === run.runId).map(reasonOfLapse),
      ]),
      target: run.name,
      lineage: '',
      suites: [],
      testedAt: run.at,
    }));
  const hasLeft = ({ target, testedAt }: TargetCondition): boolean =>
    testedAt < (lastFullNightAt ?? '') && configuredTargets?.includes(originOf(target)) === false;
  return [...nightly, ...withoutHistory]
    .map((condition) => (hasLeft(condition) ? { ...condition, ...LEFT } : condition))
    .sort((a, b) => bySeverity(a.status, b.status) || a.target.localeCompare(b.target));
}

const AWAY: StatusReason = { status: 'away', why: 'No recent night tested it.', href: '/fleet' };

const LEFT: StatusReason = { status: 'away', why: 'It has left the config.', href: '/runs' };

const ONLY_TIMED = { status: 'partial', why: 'It was timed, and no result was checked.' } as const;

function worstOf(reason: StatusReason[]): StatusReason {
  return reason.toSorted((a, b) => bySeverity(a.status, b.status))[0] ?? AWAY;
}

/** A night is judged against the night before, so its `pass` alone does not mean that all is well. */
export function statusOfNight(night: NightHealth, kind: SuiteKind): Condition {
  if (night.built === false) return 'does-not-build';
  if (night.verdict !== 'pass') return night.verdict;
  if (kind === 'performance' && night.worse > 0) return 'seems-slower';
  if (night.failing > 0) return 'failing';
  return night.isPartial ? 'partial' : 'healthy';
}

function reasonsOfSuite(
  track: SuiteTrack,
  lapses: MissedNight[],
  lastNight: number,
): StatusReason[] {
  const night = track.health.findLast((each) => each !== null);
  if (!night) return [];
  const own = lapses.filter((lapse) => isLapseOf(track, lapse));
  // A night that planned it and could not run it shows that it is still in the config.
  const planned = [track.latest.at, ...own.flatMap(({ target, until }) => (target ? until : []))];
  if (planned.every((at) => lastNight - Date.parse(at) > AWAY_DAYS * 86_400_000)) return [];
  const status = statusOfNight(night, track.kind);
  const whys: Partial<Record<Condition, string>> = {
    failing: `${count(night.failing, 'known failure')}.`,
    partial: `Its last night left cases out. ${track.latest.reason}`,
  };
  const why = whys[status] ?? track.latest.reason;
  return [{ status, why, href: `/jobs/${night.jobId}` }, ...own.map(reasonOfLapse)];
}

function isLapseOf({ target, lineage, suite, latest }: SuiteTrack, lapse: MissedNight): boolean {
  // A target that no device fits has no jobs for its variants.
  const name = lapse.lineage === null ? originOf(target) : target;
  return (
    latest.at <= lapse.until &&
    [null, target, name].includes(lapse.target) &&
    (lapse.lineage ?? lineage) === lineage &&
    (lapse.suite ?? suite) === suite
  );
}

function reasonOfLapse({ status, why, runId }: MissedNight): StatusReason {
  return { status, why, href: runId ? `/runs/${runId}` : '/runs' };
}

function reasonsOfRegression(
  regression: Regression,
  target: string,
  lineage: string,
): StatusReason[] {
  const { id, state, kind, title, cases, places } = regression;
  const here = places.find((it) => it.target === target && it.lineage === lineage && !it.fixedAt);
  if (!here) return [];
  const open = kind === 'build' ? 'does-not-build' : 'regression';
  const why = here.cases < cases ? `${title}, ${grouped(here.cases)} of them here` : title;
  return [{ status: state === 'open' ? open : 'acknowledged', why, href: `/regressions/${id}` }];
}

const RUNS = {
  pass: ['partial', 'Its latest run passed, but no night has tested all of it.'],
  regression: ['regression', 'A run regressed, and no later one has fixed that.'],
  build: ['does-not-build', 'Its latest run did not compile.'],
  unjudged: ['unjudged', 'Its latest run could not be judged.'],
} as const;

function reasonOfRun({ verdict, failsToBuild, runId }: TargetStatus): StatusReason {
  const [status, why] = RUNS[failsToBuild ? 'build' : verdict];
  return { status, why, href: `/runs/${runId}` };
}
