import { Readable } from 'node:stream';
import * as z from 'zod';
import {
  knownTreesSchema,
  MAX_PACK_BYTES,
  PACK_TYPE,
  repositoryNameSchema,
} from '../../../core/protocol/run.ts';
import { administering, SUBMITTERS } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { notFound, RequestRefusal } from '../../refusal.ts';
import { MAX_CONFIG_BYTES, storeConfig, storedConfig } from '../../repositories/config.ts';
import { knownTrees } from '../../repositories/source-packs.ts';
import type { Api } from '../api.ts';
import { NO_CONTENT, PLAIN_TEXT } from '../api.ts';

const YAML_TYPE = 'application/yaml';
export const byName = { tags: ['repositories'], params: z.object({ name: repositoryNameSchema }) };

export function repositoryRoutes(app: Api, lab: Lab): void {
  sourceRoutes(app, lab);
  configRoutes(app, lab);
}

function sourceRoutes(app: Api, lab: Lab): void {
  app.get(
    '/api/repositories/:name/trees',
    {
      config: SUBMITTERS,
      schema: { ...byName, summary: 'The latest trees', response: { 200: knownTreesSchema } },
    },
    async ({ params }) => ({ trees: await knownTrees(lab, params.name) }),
  );

  app.addContentTypeParser(PACK_TYPE, (_request, stream, done) => done(null, stream));
  app.post(
    '/api/repositories/:name/packs',
    {
      config: SUBMITTERS,
      schema: {
        ...byName,
        summary: `Upload trees or commits, as ${PACK_TYPE}`,
        response: NO_CONTENT,
      },
    },
    async ({ params, headers, body }, reply) => {
      if (!(body instanceof Readable))
        throw new RequestRefusal(415, `Send a git pack, as ${PACK_TYPE}.`);
      // git stops a pack of unstated length when it gets this far.
      if (Number(headers['content-length']) > MAX_PACK_BYTES) {
        throw new RequestRefusal(413, `A pack is limited to ${MAX_PACK_BYTES / 2 ** 30} GiB.`);
      }
      const mirror = await lab.mirrors.open(params.name);
      await mirror.receivePack(body);
      return reply.status(204).send();
    },
  );
}

function configRoutes(app: Api, { db }: Lab): void {
  const url = '/api/repositories/:name/config';

  app.get(
    url,
    { config: SUBMITTERS, schema: { ...byName, summary: 'The stored stand-in for vklab.yml' } },
    async ({ params }, reply) => {
      const yaml = await storedConfig(db, params.name);
      if (yaml === null) throw notFound('config for', params.name);
      return reply.type(PLAIN_TEXT).send(yaml);
    },
  );

  app.addContentTypeParser(YAML_TYPE, { parseAs: 'string' }, (_request, text, done) => {
    done(null, text);
  });
  app.put(
    url,
    {
      config: administering('set-config'),
      bodyLimit: MAX_CONFIG_BYTES,
      schema: {
        ...byName,
        summary: 'Store a config for bases that have no vklab.yml',
        consumes: [YAML_TYPE],
        body: z.string(`must be YAML, sent as ${YAML_TYPE}`),
        response: NO_CONTENT,
      },
    },
    async ({ params, body }, reply) => {
      await storeConfig(db, params.name, body);
      return reply.status(204).send();
    },
  );

  app.delete(
    url,
    {
      config: administering('forget-config'),
      schema: { ...byName, summary: 'Forget that config', response: NO_CONTENT },
    },
    async ({ params }, reply) => {
      await storeConfig(db, params.name, null);
      return reply.status(204).send();
    },
  );
}
