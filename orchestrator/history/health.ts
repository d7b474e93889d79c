import { groupBy } from '../../core/groups.ts';
import type { Health, NightHealth } from '../../core/protocol/history.ts';
import { SUITES } from '../../core/protocol/job.ts';
import { selectRows } from '../store/bulk.ts';
import type { Database } from '../store/database.ts';
import { Prisma } from '../store/generated/client.ts';
import { describePoint } from './points.ts';
import { byNight, latestPoints, type Window, within } from './window.ts';

type Row = NightHealth & { trackId: number; suite: string; runId: string };

/** A track that took part in none of the window's nights is left out. */
export async function describeHealth(db: Database, window: Window): Promise<Health> {
  const query = Prisma.sql`
    SELECT "trackId", suite, "runId", "jobId", verdict, built, passed, failing, flaky, worse
    FROM "Point" WHERE ${within(window)}`;
  const [points, latest] = await Promise.all([
    selectRows<Row>(db, query),
    latestPoints(db, window, false),
  ]);
  const groups = groupBy(points, ({ trackId, suite }) => `${trackId} ${suite}`);
  const tracks = window.tracks.flatMap(({ id, ...track }) =>
    SUITES.flatMap((suite) => {
      const own = groups.get(`${id} ${suite}`);
      const last = latest.find((point) => point.trackId === id && point.suite === suite);
      if (!own || !last) return [];
      // The reply's schema drops the columns that only place a point.
      const health = byNight(window, own, (point) => point);
      return [{ ...track, suite, latest: { ...describePoint(last), reason: last.reason }, health }];
    }),
  );
  return { nights: window.nights, tracks };
}
