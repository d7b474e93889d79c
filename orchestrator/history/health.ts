import { groupBy } from '../../core/groups.ts';
import type { Health } from '../../core/protocol/history.ts';
import { SUITES } from '../../core/protocol/job.ts';
import type { Database } from '../store/database.ts';
import { describePoint } from './points.ts';
import { byNight, latestPoints, type Window } from './window.ts';

const PLACE = { trackId: true, suite: true, runId: true } as const;
const COUNTS = { passed: true, failing: true, flaky: true, worse: true } as const;

/** A track that took part in none of the window's nights is left out. */
export async function describeHealth(db: Database, window: Window): Promise<Health> {
  const [points, latest] = await Promise.all([
    db.point.findMany({
      where: window.where,
      select: { ...PLACE, ...COUNTS, jobId: true, verdict: true, built: true },
    }),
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
