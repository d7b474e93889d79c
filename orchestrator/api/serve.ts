import type { FastifyInstance, FastifyReply, FastifyRequest, RouteOptions } from 'fastify';
import * as z from 'zod';
import {
  declarationOf,
  type Route,
  type RouteParams,
  type RoutePart,
} from '../../core/api/route-table.ts';
import { NO_CONTENT, PATH_PARAMETERS } from '../../core/api/routes/declaration.ts';
import type { AccessRule } from '../access/rules.ts';
import type { UNLIMITED } from './rate-limits.ts';

export const PLAIN_TEXT = 'text/plain; charset=utf-8';

/** A request whose parts have been checked against its route's declaration. */
export type RouteRequest<R extends Route> = FastifyRequest<{
  Params: RouteParams<R>;
  Querystring: RoutePart<R, 'query'>;
  Headers: RoutePart<R, 'headers'>;
  Body: RoutePart<R, 'body'>;
}>;

/** A handler returns its JSON, or nothing for a 204. It sends any other kind of reply itself. */
type Handler<R extends Route> = (
  request: RouteRequest<R>,
  reply: FastifyReply,
) => Promise<RoutePart<R, 'reply', FastifyReply>>;

type ServeOptions = AccessRule &
  Partial<typeof UNLIMITED> &
  Pick<RouteOptions, 'bodyLimit' | 'exposeHeadRoute' | 'preValidation'>;

/** Registers a route that core/api declares. */
export function serve<R extends Route>(
  app: FastifyInstance,
  route: R,
  { bodyLimit, exposeHeadRoute, preValidation, ...config }: ServeOptions,
  handle: Handler<R>,
): void {
  const [method = '', url = ''] = route.split(' ');
  const {
    tag,
    summary,
    query,
    headers,
    body,
    consumes,
    reply,
    status = 200,
  } = declarationOf(route);
  const success = reply === NO_CONTENT ? 204 : status;
  app.route({
    method,
    url,
    config,
    bodyLimit,
    exposeHeadRoute,
    preValidation,
    // Fastify warns of a part that is present and undefined.
    schema: {
      tags: [tag],
      summary,
      ...(url.includes(':') && { params: paramsSchemaOf(url) }),
      ...(query && { querystring: query }),
      ...(headers && { headers }),
      ...(body && { body }),
      ...(consumes && { consumes: [consumes] }),
      ...(reply && { response: { [success]: reply } }),
    },
    handler: async (request, response) => {
      const result = await handle(request as RouteRequest<R>, response);
      return reply ? response.status(success).send(result) : result;
    },
  });
}

function paramsSchemaOf(url: string): z.ZodType {
  const segments = url.split('/');
  const named = Object.entries(PATH_PARAMETERS).filter(([name]) => segments.includes(`:${name}`));
  return z.object(Object.fromEntries(named));
}
