import type { FastifyInstance } from 'fastify';
import { noteAction } from '../../access/audit.ts';
import { acting, OF_REPOSITORY, reading } from '../../access/rules.ts';
import { describeCase } from '../../history/case-history.ts';
import { searchCases } from '../../history/case-search.ts';
import { describeFlaky } from '../../history/flaky-cases.ts';
import { latestNights } from '../../history/night-range.ts';
import { describeSupport } from '../../history/op-support.ts';
import { describeHealth } from '../../history/target-health.ts';
import { describeMeasures } from '../../history/time-series.ts';
import type { Lab } from '../../lab.ts';
import { describeNight, listNights } from '../../nightly/describe-nights.ts';
import { startNightNow } from '../../nightly/start-night.ts';
import { createOnce } from '../idempotency.ts';
import { type RouteRequest, serve } from '../serve.ts';

export function historyRoutes(app: FastifyInstance, lab: Lab): void {
  const { db } = lab;
  const readers = reading(OF_REPOSITORY);
  const rangeOf = ({ params, query }: RouteRequest<'GET /api/repositories/:name/history/health'>) =>
    latestNights(db, params.name, query.nights);

  serve(app, 'GET /api/repositories/:name/nights', readers, ({ params, query }) =>
    listNights(lab, params.name, query),
  );

  serve(
    app,
    'POST /api/repositories/:name/nights',
    acting('start-night', OF_REPOSITORY),
    async (request) => {
      const runId = await createOnce(lab, request, (receipt) =>
        startNightNow(lab, request.params.name, request.body, receipt),
      );
      noteAction(request, { subject: runId });
      return describeNight(db, runId);
    },
  );

  serve(app, 'GET /api/repositories/:name/history/health', readers, async (request) =>
    describeHealth(db, await rangeOf(request)),
  );

  serve(app, 'GET /api/repositories/:name/history/case', readers, async (request) =>
    describeCase(db, await rangeOf(request), request.query.name),
  );

  serve(app, 'GET /api/repositories/:name/history/cases', readers, ({ params, query }) =>
    searchCases(db, params.name, query.q),
  );

  serve(app, 'GET /api/repositories/:name/history/measures', readers, async (request) =>
    describeMeasures(db, await rangeOf(request)),
  );

  serve(app, 'GET /api/repositories/:name/history/flaky', readers, async (request) =>
    describeFlaky(db, await rangeOf(request)),
  );

  serve(app, 'GET /api/repositories/:name/history/support', readers, async (request) =>
    describeSupport(db, await rangeOf(request), request.query),
  );
}
