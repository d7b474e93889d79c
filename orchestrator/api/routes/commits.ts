import {
  knownCommitsSchema,
  remoteRequestSchema,
  remoteSchema,
} from '../../../core/protocol/commit.ts';
import { administering, SUBMITTERS } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { expireSchedule } from '../../nightly/schedules.ts';
import { forgetRemote, registerRemote } from '../../repositories/upstream.ts';
import { type Api, NO_CONTENT } from '../api.ts';
import { byName } from './repositories.ts';

const LATEST_COMMITS = 64;

export function commitRoutes(app: Api, lab: Lab): void {
  app.get(
    '/api/repositories/:name/commits',
    {
      config: SUBMITTERS,
      schema: { ...byName, summary: 'The latest commits', response: { 200: knownCommitsSchema } },
    },
    async ({ params }) => {
      const { history } = await lab.mirrors.open(params.name);
      return { commits: await history.latest(LATEST_COMMITS) };
    },
  );

  const url = '/api/repositories/:name/remote';
  app.put(
    url,
    {
      config: administering('set-remote'),
      schema: {
        ...byName,
        summary: 'Say where commits are fetched from, and which branch nights follow',
        body: remoteRequestSchema,
        response: { 200: remoteSchema },
      },
    },
    async ({ params, body }) => {
      const remote = await registerRemote(lab, params.name, body);
      await expireSchedule(lab, params.name);
      return remote;
    },
  );

  app.delete(
    url,
    {
      config: administering('forget-remote'),
      schema: { ...byName, summary: 'Forget that remote', response: NO_CONTENT },
    },
    async ({ params }, reply) => {
      await forgetRemote(lab, params.name);
      await expireSchedule(lab, params.name);
      return reply.status(204).send();
    },
  );
}
