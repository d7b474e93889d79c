import swagger from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import { jsonSchemaTransform } from 'fastify-type-provider-zod';
import { problemSchema } from '../../core/protocol/http.ts';
import { type AllowedCallers, PUBLIC } from '../access/rules.ts';

/** Describes the routes that are added after it, each with who may call it. */
export async function serveOpenApi(app: FastifyInstance, version: string): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'vklab', version },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    },
    transform: (document) => {
      const { access = [] } = document.route.config ?? {};
      const { response = {}, ...rest } = document.schema ?? {};
      const guarded = access !== 'public' && {
        description: describeAccess(access),
        security: [{ token: [] }],
      };
      const responses = { ...(response as object), default: problemSchema };
      const schema = { ...rest, ...guarded, response: responses };
      return jsonSchemaTransform({ ...document, schema });
    },
  });
  const unlisted = { config: PUBLIC, schema: { hide: true } };
  app.get('/api/openapi.json', unlisted, () => app.swagger());
}

export async function serveDocsPage(app: FastifyInstance): Promise<void> {
  const { default: swaggerUi } = await import('@fastify/swagger-ui');
  await app.register(async (page) => {
    page.addHook('onRoute', (route) => {
      route.config = { ...route.config, ...PUBLIC };
    });
    await page.register(swaggerUi, { routePrefix: '/api/docs', theme: { title: 'vklab API' } });
  });
}

function describeAccess(access: Exclude<AllowedCallers, 'public'>): string {
  if (!('right' in access)) return `Needs a token of kind ${access.join(' or ')}.`;
  return `Needs the right to ${access.right}${access.scope ? ', in its repository' : ''}.`;
}
