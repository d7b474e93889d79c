import { groupBy } from '../groups.ts';
import type { Health, NightHealth } from '../protocol/history.ts';
import type { Regression } from '../protocol/regression.ts';
import type { TargetStatus } from '../protocol/repository.ts';
import { count } from '../words.ts';

/** The gravest first. */
const CONDITIONS = [
  'regression',
  'does-not-build',
  'acknowledged',
  'failing',
  'seems-slower',
  'unjudged',
  'healthy',
  'away',
] as const;
export type Condition = (typeof CONDITIONS)[number];

function byGravity(a: Condition, b: Condition): number {
  return CONDITIONS.indexOf(a) - CONDITIONS.indexOf(b);
}

type SuiteTrack = Health['tracks'][number];

/** One thing that is known of a target, and the page that tells more. */
interface News {
  status: Condition;
  why: string;
  href: string;
}

/** How a target stands on one kind of device, by the gravest that is known of it. */
export interface Standing extends News {
  target: string;
  lineage: string;
  suites: SuiteTrack[];
  testedAt: string;
}

interface Sources {
  health: Health;
  unfixed: Regression[];
  /** These take in pushes to the default branch too. */
  latest: TargetStatus[];
}

/** The most unfixed regressions that the lab gives at once. */
export const MOST_UNFIXED = 200;

/** A variant on a rota may sit out a week. A target that is away for longer has left the config. */
const AWAY_MS = 8 * 24 * 3_600_000;

/** The gravest first. */
export function standingsOf({ health, unfixed, latest }: Sources): Standing[] {
  const lastNight = Date.parse(health.nights.at(-1)?.at ?? '');
  const groups = groupBy(health.tracks, ({ target, lineage }) => `${target}\n${lineage}`);
  const nightly = [...groups.values()].map((suites): Standing => {
    const [{ target, lineage }] = suites;
    const night =
      suites
        .map((suite) => suite.latest.at)
        .sort()
        .at(-1) ?? '';
    const push = latest.find(({ name, at }) => name === target && at > night);
    const isPush = push && !health.nights.some(({ runId }) => runId === push.runId);
    const news = [
      ...unfixed.flatMap((regression) => newsOfRegression(regression, target, lineage)),
      ...suites.flatMap((suite) => newsOfNight(suite, lastNight)),
      ...(isPush ? [newsOfPush(push)] : []),
    ];
    const [gravest] = news.sort((a, b) => byGravity(a.status, b.status));
    const testedAt = isPush ? push.at : night;
    return { ...(gravest ?? AWAY), target, lineage, suites, testedAt };
  });
  const onlyPushed = latest
    .filter(({ name }) => !nightly.some(({ target }) => target === name))
    .map((push) => ({
      ...newsOfPush(push),
      target: push.name,
      lineage: '',
      suites: [],
      testedAt: push.at,
    }));
  return [...nightly, ...onlyPushed].sort(
    (a, b) => byGravity(a.status, b.status) || a.target.localeCompare(b.target),
  );
}

const AWAY: News = { status: 'away', why: 'No recent night tested it.', href: '/fleet' };

/** A night is judged against the night before, so its `pass` alone does not mean that all is well. */
export function statusOfNight(night: NightHealth, suite: SuiteTrack['suite']): Condition {
  if (night.built === false) return 'does-not-build';
  if (night.verdict !== 'pass') return night.verdict;
  if (suite === 'timing' && night.worse > 0) return 'seems-slower';
  return night.failing > 0 ? 'failing' : 'healthy';
}

function newsOfNight({ suite, health, latest }: SuiteTrack, lastNight: number): News[] {
  const night = health.findLast((each) => each !== null);
  if (!night || lastNight - Date.parse(latest.at) > AWAY_MS) return [];
  const status = statusOfNight(night, suite);
  const why =
    status === 'failing' ? `${count(night.failing, 'case')} still failing.` : latest.reason;
  return [{ status, why, href: `/jobs/${night.jobId}` }];
}

function newsOfRegression(regression: Regression, target: string, lineage: string): News[] {
  const { id, state, title, places } = regression;
  const isHere = places.some((it) => it.target === target && it.lineage === lineage && !it.fixedAt);
  const status = state === 'open' ? 'regression' : 'acknowledged';
  return isHere ? [{ status, why: title, href: `/regressions/${id}` }] : [];
}

const PUSHES = {
  pass: ['healthy', 'Its latest run passed.'],
  regression: ['regression', 'A run regressed, and no later one has fixed that.'],
  unjudged: ['unjudged', 'Its latest run could not be judged.'],
} as const;

function newsOfPush({ verdict, runId }: TargetStatus): News {
  const [status, why] = PUSHES[verdict];
  return { status, why, href: `/runs/${runId}` };
}
