import type { FastifyInstance } from 'fastify';
import { prometheusContentType } from 'prom-client';
import { MONITORS, PUBLIC } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import type { Metrics } from '../../metrics/metrics.ts';
import { RequestRefusal } from '../../refusal.ts';
import { databaseTime } from '../../store/database.ts';
import { UNLIMITED } from '../rate-limits.ts';
import { serve } from '../serve.ts';

const OK = { status: 'ok' } as const;

/** Serves the metrics, and counts the replies of the routes that are added after it. */
export function metricsRoutes(app: FastifyInstance, metrics: Metrics): void {
  app.addHook('onResponse', async ({ is404, method, routeOptions }, reply) => {
    const route = is404 ? 'unknown' : `${method} ${routeOptions.url}`;
    metrics.noteReply(route, reply.statusCode, reply.elapsedTime / 1000);
  });

  serve(app, 'GET /metrics', MONITORS, async (_request, reply) =>
    reply.type(prometheusContentType).send(await metrics.scrape()),
  );
}

export function healthRoutes(
  app: FastifyInstance,
  lab: Lab,
  checkQueues: () => Promise<unknown>,
): void {
  serve(app, 'GET /healthz', { ...PUBLIC, ...UNLIMITED }, async () => OK);

  serve(app, 'GET /readyz', { ...PUBLIC, ...UNLIMITED }, async () => {
    await databaseTime(lab.db).catch(() => {
      throw new RequestRefusal(503, 'The database does not answer.');
    });
    await checkQueues().catch(() => {
      throw new RequestRefusal(503, 'The queues do not answer.');
    });
    await lab.files.check();
    return OK;
  });
}
