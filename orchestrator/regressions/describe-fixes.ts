import { groupBy } from '../../core/group-by.ts';
import { commitSchema } from '../../core/protocol/blame.ts';
import type { RegressionFix } from '../../core/protocol/regression.ts';
import type { Lab } from '../lab.ts';
import type { Sighting } from '../store/generated/client.ts';

/** More than this are only counted. */
const MOST_COMMITS = 10;

type Changes = Pick<RegressionFix, 'commits' | 'commitCount' | 'hasNewDriver'>;

const UNKNOWN: Changes = { commits: [], commitCount: null, hasNewDriver: false };

/** One entry for each night that saw some of these sightings good again. */
export async function describeFixes(lab: Lab, sightings: Sighting[]): Promise<RegressionFix[]> {
  const fixes: RegressionFix[] = [];
  const fixed = sightings.filter(({ fixedAt }) => fixedAt);
  for (const [runId, own] of groupBy(fixed, ({ fixedRunId }) => fixedRunId)) {
    const targets = [...new Set(own.map(({ target }) => target))];
    const at = own[0].fixedAt?.toISOString() ?? '';
    fixes.push({ runId, at, targets, ...(await changesBefore(lab, own[0])) });
  }
  return fixes.sort((a, b) => a.at.localeCompare(b.at));
}

async function changesBefore({ db, mirrors }: Lab, sighting: Sighting): Promise<Changes> {
  const { repositoryName, target, lineage, watch, kind, fixedRunId: runId } = sighting;
  const suite = watch === 'device' ? undefined : watch;
  const track = { repositoryName, target, lineage };
  const good = runId && (await db.point.findFirst({ where: { runId, suite, track } }));
  if (!good) return UNKNOWN;
  // The fix may have come on any night since the last one that could have shown it.
  const couldShow = kind === 'build' ? { built: false } : { tested: true, isPartial: false };
  const bad = await db.point.findFirst({
    where: {
      id: { lt: good.id },
      OR: [{ ...couldShow, suite: good.suite, track }, { jobId: sighting.jobId }],
    },
    orderBy: { id: 'desc' },
  });
  if (!bad?.commit || !good.commit) return UNKNOWN;
  const hasNewDriver = bad.class !== good.class;
  const { history } = await mirrors.open(repositoryName);
  const shared = await history.mergeBaseIfKnown(bad.commit, good.commit);
  if (shared !== bad.commit) return { ...UNKNOWN, hasNewDriver };
  const commits = await history.latestBetween(bad.commit, good.commit, MOST_COMMITS);
  const commitCount = await history.countBetween(bad.commit, good.commit);
  return { commits: commitSchema.array().parse(commits), commitCount, hasNewDriver };
}
