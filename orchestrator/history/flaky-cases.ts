import type { Outcome } from '../../core/cases/outcome.ts';
import { holds } from '../../core/cases/packing.ts';
import type { FlakyCases } from '../../core/protocol/history.ts';
import { namesOfSuitesThat, suiteOfCase } from '../../core/suites/registry.ts';
import type { Database } from '../store/database.ts';
import { loadPoints } from './data-points.ts';
import { type NightRange, testedPoints, within } from './night-range.ts';

const MOST_CASES = 100;

interface Tally {
  trackId: number;
  target: string;
  lineage: string;
  number: number;
  name: string;
  flakes: number;
  outcome: Outcome;
  latestId: number;
}

export async function describeFlaky(db: Database, range: NightRange): Promise<FlakyCases> {
  const suites = namesOfSuitesThat(({ kind }) => kind === 'correctness');
  const [tallies, ...tested] = await Promise.all([
    mostFlakes(db, range),
    ...suites.map((suite) => testedPoints(db, range, suite)),
  ]);
  const pointOf = await loadPoints(
    db,
    tallies.map(({ latestId }) => latestId),
  );
  const cases = tallies.slice(0, MOST_CASES).map(({ trackId, number, latestId, ...tally }) => {
    const points = tested[suites.indexOf(suiteOfCase(tally.name))]?.get(trackId) ?? [];
    const nights = points.filter(({ notRun }) => !holds(notRun, number)).length;
    return { ...tally, nights, latest: pointOf(latestId) };
  });
  return { cases, hasMore: tallies.length > MOST_CASES };
}

/** An array of each case's outcomes would spill to disk, so only the gravest is kept. */
function mostFlakes(db: Database, range: NightRange): Promise<Tally[]> {
  return db.$queryRaw<Tally[]>`
    SELECT most.*, target, lineage, name FROM (
      SELECT "trackId", "caseNumber" AS number, count(*)::int AS flakes,
        CASE WHEN bool_or(flake = 'crashed') THEN 'crashed' WHEN bool_or(flake = 'hung') THEN 'hung'
          ELSE 'failed' END AS outcome,
        max(id) AS "latestId"
      FROM "Turn" JOIN "Point" ON id = "pointId" WHERE flake IS NOT NULL AND ${within(range)}
      GROUP BY 1, 2 ORDER BY flakes DESC, "latestId" DESC, number LIMIT ${MOST_CASES + 1}) most
    JOIN "Track" track ON track.id = "trackId"
    JOIN "KnownCase" USING ("repositoryName", number)
    ORDER BY flakes DESC, "latestId" DESC, number`;
}
