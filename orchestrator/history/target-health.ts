import type { Health, NightHealth } from '../../core/protocol/history.ts';
import { SUITES } from '../../core/suites/registry.ts';
import { selectRows } from '../store/bulk.ts';
import type { Database } from '../store/database.ts';
import { Prisma } from '../store/generated/client.ts';
import { describePoint } from './data-points.ts';
import { byNight, latestPoints, type NightRange, within } from './night-range.ts';

type Row = NightHealth & { runId: string };

/** The points of one track and suite. As columns, a year of them is read in half the time. */
type Columns = { trackId: number; suite: string } & { [Key in keyof Row]: Row[Key][] };

/** A track that took part in none of the range's nights is left out. */
export async function describeHealth(db: Database, range: NightRange): Promise<Health> {
  const [groups, latest] = await Promise.all([
    columnsWithin(db, range),
    latestPoints(db, range, false),
  ]);
  const tracks = range.tracks.flatMap(({ id, ...track }) =>
    SUITES.flatMap(({ name: suite, kind, title }) => {
      const isIts = (it: { trackId: number; suite: string }): boolean =>
        it.trackId === id && it.suite === suite;
      const [own, last] = [groups.find(isIts), latest.find(isIts)];
      if (!own || !last) return [];
      // The reply's schema drops the run, which only places a point.
      const health = byNight(range, rowsOf(own), (point) => point);
      return [
        {
          ...track,
          suite,
          kind,
          title,
          latest: { ...describePoint(last), reason: last.reason },
          health,
        },
      ];
    }),
  );
  return { nights: range.nights, tracks };
}

function columnsWithin(db: Database, range: NightRange): Promise<Columns[]> {
  const query = Prisma.sql`
    SELECT "trackId", suite, array_agg("runId") AS "runId", array_agg("jobId") AS "jobId",
      array_agg(verdict) AS verdict, array_agg(built) AS built, array_agg(passed) AS passed,
      array_agg(failing) AS failing, array_agg(flaky) AS flaky, array_agg(worse) AS worse,
      array_agg("isPartial") AS "isPartial"
    FROM "Point" WHERE ${within(range)} GROUP BY 1, 2`;
  return selectRows<Columns>(db, query);
}

function rowsOf(columns: Columns): Row[] {
  return columns.runId.map(
    (runId, place) =>
      ({
        runId,
        jobId: columns.jobId[place],
        verdict: columns.verdict[place],
        built: columns.built[place],
        isPartial: columns.isPartial[place],
        passed: columns.passed[place],
        failing: columns.failing[place],
        flaky: columns.flaky[place],
        worse: columns.worse[place],
      }) as Row,
  );
}
