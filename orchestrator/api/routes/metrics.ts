import { prometheusContentType } from 'prom-client';
import { MONITORS } from '../../access/rules.ts';
import type { Metrics } from '../../metrics/metrics.ts';
import type { Api } from '../api.ts';

/** Serves the metrics, and counts the replies of the routes that are added after it. */
export function metricsRoutes(app: Api, metrics: Metrics): void {
  app.addHook('onResponse', async ({ is404, method, routeOptions }, reply) => {
    const route = is404 ? 'unknown' : `${method} ${routeOptions.url}`;
    metrics.noteReply(route, reply.statusCode, reply.elapsedTime / 1000);
  });

  app.get(
    '/metrics',
    { config: MONITORS, schema: { tags: ['health'], summary: 'Metrics, for Prometheus' } },
    async (_request, reply) => reply.type(prometheusContentType).send(await metrics.scrape()),
  );
}
