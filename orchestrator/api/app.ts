import compress, { type FastifyCompressOptions } from '@fastify/compress';
import cookie from '@fastify/cookie';
import { type FastifyInstance, fastify } from 'fastify';
import { validatorCompiler } from 'fastify-type-provider-zod';
import { compile, type ZodType } from 'zod';
import { VERSION_HEADER } from '../../core/protocol/http.ts';
import { recordActions } from '../access/audit.ts';
import { guard } from '../access/guard.ts';
import type { Lab } from '../lab.ts';
import type { Metrics } from '../metrics/metrics.ts';
import { storable } from '../store/storable-json.ts';
import { installErrorReplies } from './error-replies.ts';
import { serveDocsPage, serveOpenApi } from './openapi.ts';
import { limitRates } from './rate-limits.ts';
import { acceptFormerNames } from './renamed-repositories.ts';
import { buildRoutes } from './routes/builds.ts';
import { dashboardRoutes } from './routes/dashboard.ts';
import { eventRoutes } from './routes/events.ts';
import { agentFileRoutes, fleetRoutes } from './routes/fleet.ts';
import { githubRoutes } from './routes/github.ts';
import { webhookRoute } from './routes/github-webhook.ts';
import { historyRoutes } from './routes/history.ts';
import { jobRoutes, logRoutes } from './routes/jobs.ts';
import { leaseRoutes } from './routes/leases.ts';
import { healthRoutes, metricsRoutes } from './routes/monitoring.ts';
import { oauthRoutes } from './routes/oauth.ts';
import { regressionRoutes } from './routes/regressions.ts';
import { repositoryRoutes } from './routes/repositories.ts';
import { runRoutes } from './routes/runs.ts';
import { sessionRoutes } from './routes/sessions.ts';
import { targetRoutes } from './routes/targets.ts';
import { tokenRoutes } from './routes/tokens.ts';

/** For every route that states no limit of its own. */
const MAX_BODY_BYTES = 2 ** 20;

/** What a reply holds depends on who asks, so no cache may keep it unless its route says so. */
const HEADERS = { 'x-content-type-options': 'nosniff', 'cache-control': 'private, no-store' };

/** Replies are compressed as they leave, so speed counts for more than the last tenth of size. */
const COMPRESSION: FastifyCompressOptions = {
  encodings: ['gzip'],
  zlibOptions: { level: 3, chunkSize: 2 ** 17 },
  globalDecompression: false,
};

export interface AppOptions {
  version: string;
  dashboard: string;
  agentFile: string;
  checkQueues: () => Promise<unknown>;
  metrics: Metrics;
  /** A lab that ends with its command starts sooner without /api/docs. */
  hasDocsPage: boolean;
}

/**
 * The provider's own serializer encodes, which takes over twice as long as parsing. A schema is
 * compiled for its first reply, so that the lab starts no later.
 */
function serializerOf(schema: ZodType): (reply: unknown) => string {
  let compiled: ZodType | undefined;
  return (reply) => {
    compiled ??= compile(schema);
    return JSON.stringify(compiled.parse(reply));
  };
}

export async function buildApp(lab: Lab, options: AppOptions): Promise<FastifyInstance> {
  const app = fastify({
    bodyLimit: MAX_BODY_BYTES,
    routerOptions: { maxParamLength: 256 },
  });
  app.setValidatorCompiler(validatorCompiler);
  app.setSerializerCompiler<ZodType>(({ schema }) => serializerOf(schema));
  installErrorReplies(app, lab.log);

  await app.register(cookie);
  await app.register(compress, COMPRESSION);
  app.decorateRequest('caller', null);
  app.decorateRequest('rights');
  app.decorateRequest('repository', null);
  app.addHook('onRequest', async (request, reply) => {
    reply.headers(HEADERS).header(VERSION_HEADER, options.version);
    request.params = storable(request.params);
    request.query = storable(request.query);
    await guard(lab, request);
  });
  app.addHook('preHandler', async (request) => {
    if (request.routeOptions.schema?.body) request.body = storable(request.body);
  });
  await limitRates(app, lab.settings.requestsPerSecond);
  acceptFormerNames(app, lab);
  recordActions(app, lab);

  await serveOpenApi(app, options.version);
  if (options.hasDocsPage) await serveDocsPage(app);
  metricsRoutes(app, options.metrics);
  healthRoutes(app, lab, options.checkQueues);
  runRoutes(app, lab);
  jobRoutes(app, lab);
  logRoutes(app, lab);
  eventRoutes(app, lab);
  repositoryRoutes(app, lab);
  targetRoutes(app, lab);
  historyRoutes(app, lab);
  regressionRoutes(app, lab);
  fleetRoutes(app, lab);
  agentFileRoutes(app, options.agentFile, options.version);
  leaseRoutes(app, lab);
  buildRoutes(app, lab);
  tokenRoutes(app, lab);
  sessionRoutes(app, lab);
  oauthRoutes(app, lab);
  githubRoutes(app, lab);
  await webhookRoute(app, lab);
  await dashboardRoutes(app, options.dashboard);
  await app.ready();
  return app;
}
