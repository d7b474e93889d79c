import { Readable } from 'node:stream';
import type { FastifyInstance } from 'fastify';
import { YAML_TYPE } from '../../../core/api/routes/repositories.ts';
import { MAX_PACK_BYTES, PACK_TYPE } from '../../../core/protocol/run.ts';
import { administering, READERS, SUBMITTERS } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { expireSchedule } from '../../nightly/schedules.ts';
import { notFound, RequestRefusal } from '../../refusal.ts';
import { MAX_CONFIG_BYTES, storeConfig, storedConfig } from '../../repositories/config.ts';
import { knownTrees } from '../../repositories/source-packs.ts';
import { forgetRemote, registerRemote } from '../../repositories/upstream.ts';
import { listRepositories } from '../../views/repositories.ts';
import { PLAIN_TEXT, serve } from '../serve.ts';

const LATEST_COMMITS = 64;

export function repositoryRoutes(app: FastifyInstance, lab: Lab): void {
  serve(app, 'GET /api/repositories', READERS, async ({ rights }) => ({
    repositories: await listRepositories(lab, rights.read),
  }));
  sourceRoutes(app, lab);
  configRoutes(app, lab);
}

function sourceRoutes(app: FastifyInstance, lab: Lab): void {
  serve(app, 'GET /api/repositories/:name/trees', SUBMITTERS, async ({ params }) => ({
    trees: await knownTrees(lab, params.name),
  }));

  serve(app, 'GET /api/repositories/:name/commits', SUBMITTERS, async ({ params }) => {
    const { history } = await lab.mirrors.open(params.name);
    return { commits: await history.latest(LATEST_COMMITS) };
  });

  app.addContentTypeParser(PACK_TYPE, (_request, stream, done) => done(null, stream));
  serve(
    app,
    'POST /api/repositories/:name/packs',
    SUBMITTERS,
    async ({ params, headers, body }) => {
      if (!(body instanceof Readable))
        throw new RequestRefusal(415, `Send a git pack, as ${PACK_TYPE}.`);
      // git stops a pack of unstated length when it gets this far.
      if (Number(headers['content-length']) > MAX_PACK_BYTES) {
        throw new RequestRefusal(413, `A pack is limited to ${MAX_PACK_BYTES / 2 ** 30} GiB.`);
      }
      const mirror = await lab.mirrors.open(params.name);
      await mirror.receivePack(body);
    },
  );

  serve(
    app,
    'PUT /api/repositories/:name/remote',
    administering('set-remote'),
    async ({ params, body }) => {
      const remote = await registerRemote(lab, params.name, body);
      await expireSchedule(lab, params.name);
      return remote;
    },
  );

  serve(
    app,
    'DELETE /api/repositories/:name/remote',
    administering('forget-remote'),
    async ({ params }) => {
      await forgetRemote(lab, params.name);
      await expireSchedule(lab, params.name);
    },
  );
}

function configRoutes(app: FastifyInstance, { db }: Lab): void {
  serve(app, 'GET /api/repositories/:name/config', SUBMITTERS, async ({ params }, reply) => {
    const yaml = await storedConfig(db, params.name);
    if (yaml === null) throw notFound('config for', params.name);
    return reply.type(PLAIN_TEXT).send(yaml);
  });

  app.addContentTypeParser(YAML_TYPE, { parseAs: 'string' }, (_request, text, done) => {
    done(null, text);
  });
  serve(
    app,
    'PUT /api/repositories/:name/config',
    { ...administering('set-config'), bodyLimit: MAX_CONFIG_BYTES },
    ({ params, body }) => storeConfig(db, params.name, body),
  );

  serve(
    app,
    'DELETE /api/repositories/:name/config',
    administering('forget-config'),
    ({ params }) => storeConfig(db, params.name, null),
  );
}
