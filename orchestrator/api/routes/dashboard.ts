import { join } from 'node:path';
import serveStatic from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import { PUBLIC } from '../../access/rules.ts';
import { UNLIMITED } from '../rate-limits.ts';

/** Nothing inline, nothing from another site, and no place in another's frame. */
const POLICY = [
  "default-src 'self'",
  "object-src 'none'",
  "base-uri 'none'",
  "form-action 'self'",
  "frame-ancestors 'none'",
].join('; ');

const PAGE_HEADERS = { 'content-security-policy': POLICY, 'referrer-policy': 'same-origin' };

/** The build names each asset after its content. */
const CACHE_FOREVER = { maxAge: '365d', immutable: true };

/** The page names the assets, and an upgrade may leave its size and time, so its ETag, the same. */
const NEVER_CACHE = { cacheControl: false, etag: false, lastModified: false };

const unlisted = {
  config: { ...PUBLIC, ...UNLIMITED },
  schema: { hide: true },
};

/** The files hold no data, so anyone may have them. Each path outside /api is one of their pages. */
export async function dashboardRoutes(app: FastifyInstance, folder: string): Promise<void> {
  await app.register(serveStatic, { root: folder, serve: false, suppressWarning: true });

  app.get<{ Params: { '*': string } }>('/assets/*', unlisted, ({ params }, reply) =>
    reply.sendFile(params['*'], join(folder, 'assets'), CACHE_FOREVER),
  );

  app.get<{ Params: { '*': string } }>('/*', unlisted, ({ params }, reply) => {
    if (/^api(\/|$)/.test(params['*'])) return reply.callNotFound();
    return reply.headers(PAGE_HEADERS).sendFile('index.html', NEVER_CACHE);
  });
}
