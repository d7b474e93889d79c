import { fleetViewSchema } from '../../../core/protocol/fleet.ts';
import { queueSchema } from '../../../core/protocol/queue.ts';
import { repositoryListSchema } from '../../../core/protocol/repository.ts';
import { runListSchema, runQuerySchema } from '../../../core/protocol/run-list.ts';
import { READERS } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { describeFleet } from '../../views/fleet.ts';
import { describeQueue } from '../../views/queue.ts';
import { listRepositories } from '../../views/repositories.ts';
import { listRuns } from '../../views/run-list.ts';
import type { Api } from '../api.ts';

const config = READERS;

/** What spans repositories. Each holds only those that the caller may read. */
export function listRoutes(app: Api, lab: Lab): void {
  app.get(
    '/api/repositories',
    {
      config,
      schema: {
        tags: ['repositories'],
        summary: 'The repositories',
        response: { 200: repositoryListSchema },
      },
    },
    async ({ rights }) => ({ repositories: await listRepositories(lab, rights.read) }),
  );

  app.get(
    '/api/runs',
    {
      config,
      schema: {
        tags: ['runs'],
        summary: 'Find runs',
        querystring: runQuerySchema,
        response: { 200: runListSchema },
      },
    },
    ({ rights, query }) => listRuns(lab.db, rights.read, query),
  );

  app.get(
    '/api/queue',
    {
      config,
      schema: { tags: ['runs'], summary: 'What runs and waits', response: { 200: queueSchema } },
    },
    ({ rights }) => describeQueue(lab.db, rights.read),
  );

  app.get(
    '/api/fleet',
    {
      config,
      schema: {
        tags: ['agents'],
        summary: 'Every device, with its load and health',
        response: { 200: fleetViewSchema },
      },
    },
    ({ rights }) => describeFleet(lab.db, rights.read),
  );
}
