import * as z from 'zod';
import { appRepositoryListSchema, appRepositorySchema } from '../../../core/protocol/github.ts';
import { repositoryNameSchema } from '../../../core/protocol/run.ts';
import { ADMINS, administering } from '../../access/rules.ts';
import {
  allowRepository,
  denyRepository,
  listAppRepositories,
} from '../../github/served-repositories.ts';
import type { Lab } from '../../lab.ts';
import type { Api } from '../api.ts';
import { NO_CONTENT } from '../api.ts';

const PATH = '/api/github/repositories';
const tags = ['github'];
const params = z.object({ name: repositoryNameSchema });

export function githubRepositoryRoutes(app: Api, lab: Lab): void {
  app.get(
    PATH,
    {
      config: ADMINS,
      schema: {
        tags,
        summary: "The App's repositories, and which of them the lab serves",
        response: { 200: appRepositoryListSchema },
      },
    },
    async () => ({ repositories: await listAppRepositories(lab) }),
  );

  app.put(
    `${PATH}/:name`,
    {
      config: administering('allow-repository'),
      schema: {
        tags,
        params,
        summary: 'Serve a repository',
        response: { 200: appRepositorySchema },
      },
    },
    ({ params }) => allowRepository(lab, params.name),
  );

  app.delete(
    `${PATH}/:name`,
    {
      config: administering('deny-repository'),
      schema: { tags, params, summary: 'Stop serving it, and keep its data', response: NO_CONTENT },
    },
    async ({ params }, reply) => {
      await denyRepository(lab, params.name);
      return reply.status(204).send();
    },
  );
}
